"""The robot's probability model: a Student-t mixture, fitted to partly measured examples.

Each label has one or more clusters k. Given the cluster, measurements m are independent:

    P(k | readings) ∝ P(k) Π_m t(x_m; mean_km, noise_m + mean_variance_km) ** β

Here x_m is the whitened reading, t is Student's density, and β ≤ 1 is the tempering exponent.
One extra cluster stands for any that has not been seen. Start reading at `fitted.FittedMixture`.
"""
