"""The owner's page: a web client of the station, with its files under `static/`."""
