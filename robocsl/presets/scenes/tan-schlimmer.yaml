# The cups with only the four procedures of Tan and Schlimmer (1990), for their experiments.
extends: cups
procedures: {top-edge: null, side-edges: null}
