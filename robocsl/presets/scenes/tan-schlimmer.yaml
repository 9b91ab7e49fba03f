# The cups with only the four procedures of Tan and Schlimmer (1990), for their experiments.
extends: cups
procedures:
  # The paper's readings are whole inches and degrees.
  v-sweep: {decimals: 0}
  h-sweep: {decimals: 0}
  h-scan: {decimals: 0}
  d-scan: {decimals: 0}
  top-edge: null
  side-edges: null
