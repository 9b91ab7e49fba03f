"""AO* search over the Markov decision process of one case (Arnt and Zilberstein 2005)."""
