# A second dialect of robocsl's own, as unlike `plain` as may be: no echo, a prompt of two lines,
# other endings and units, and the joints in reverse. It shows that the driver assumes none of them.
baud: 19200
prompt: "ok\n*"
echo: false
send_ending: ";"
reply_ending: "\n"
error_prefix: ERR
interrupt: "!"
greeting: "boot v"
timeout: 1 s
length_unit: mm
angle_unit: rad
decimals: 5
no_echo: -1
statements:
  turn: "rot({angle})"
  drive: "fwd({length})"
  move: "j {roll} {pitch} {elbow} {arm} {torso}"
  jaw: "g={length}"
  joints: "j?"
  touch: "t?"
  ping: "s?"
