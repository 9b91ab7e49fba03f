"""The model for pictures, whose values are vectors. Start at `model.PictureModel`.

`scoring` says how much one picture resembles each kind. `calibration` turns the scores of several
pictures into log likelihoods, as fitted on lessons that the scorer has not seen (`fitting`).
"""
