# A HERO 2000 with a faster base. Try: robocsl run --robot configs/robots/brisk.yaml
extends: hero2000
name: brisk-hero
base: {speed: 4 in/s}
