from unittest.mock import Mock

from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.feetech.bus import Bus
from robocsl.robot.drivers.feetech.codec import Decoder, Packet
from robocsl.sim.devices.faults import Faults
from robocsl.sim.devices.wire import InProcessPort, Wire


def test_a_late_reply_is_not_taken_for_the_reply_to_the_retry():
    clock, faults, requests = VirtualClock(), Faults(), []

    def reply_with_request_number(data):
        requests.extend(Decoder().feed(data))
        size = requests[-1].data[1]
        return Packet(1, 0, bytes([len(requests)] * size)).encode()

    wire = Wire(Mock(due=None, receive=reply_with_request_number), clock, faults, baud=9600)
    faults.add("very-late")
    replies = Bus(InProcessPort(wire, clock), clock).read(56, 4, [1])
    assert replies[1].data[0] == len(requests) > 1
