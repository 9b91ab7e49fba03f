# Which tests are worth running on a cast part? The table is synthetic: about a third of its
# parts have a void (lighter), a crack (duller ring) or the wrong alloy (bluer, lower assay).
data: parts.csv
label: grade
split_by: batch
error_cost: {good: {scrap: 150}, scrap: {good: 900}}
time_cost:
  power: {scale: 0.5, exponent: 1}
  deadline: {after: 15, penalty: 100}
measurements:
  weight: {duration: {recorded: [1.8, 2.0, 2.1, 2.4]}}
  colour: {price: 1, duration: {table: {1: 0.8, 6: 0.2}}}
  xray: {price: 20, group: lab, group_price: 5, duration: {normal: {mean: 6, sd: 2}}}
  assay: {price: 30, group: lab, group_price: 15, requires: [weight]}
  tap: {columns: [tap.*], duration: 2.2}
