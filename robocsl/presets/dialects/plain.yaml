# This dialect is robocsl's own, and only its emulator speaks it. It is not the HERO 2000's BASIC:
# copy it, and fill in the statements from your robot's programming manual.
baud: 9600
prompt: "> "
echo: true
send_ending: "\r"
reply_ending: "\r\n"
error_prefix: "?"
interrupt: "\x03"
greeting: ROBOCSL CONSOLE
timeout: 2 s
length_unit: in
angle_unit: deg
decimals: 6
no_echo: 0
statements:
  turn: "TURN {angle}"
  drive: "DRIVE {length}"
  move: "ARM {torso},{arm},{elbow},{pitch},{roll}"
  jaw: "GRIP {length}"
  joints: "PRINT ARM"
  touch: "PRINT TOUCH"
  ping: "PRINT SONAR"
  home: "HOME"
  relax: "MOTORS OFF"
