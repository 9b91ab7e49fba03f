"""The probability model of a table: an ensemble of mixture models, its experts.

    P(label | readings) ∝ Π_e (Σ_k P_e(k | readings) [component k has that label]) ** w_e
    P_e(k | readings) ∝ P_e(k) P(readings | k) ** β

The weights w and the tempering exponents β are fitted on held-out rows (`stacking`). A component is
a multivariate Student-t (`student`), or has a histogram of each column (`histograms`). Either kind
conditions on any subset of the columns, and is fitted to rows that may be partly measured.
Start reading at `model.Ensemble`.
"""
