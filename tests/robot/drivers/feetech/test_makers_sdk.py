"""Feetech's own SDK, as an independent check on the codec and the emulated servos."""

from unittest.mock import Mock

import pytest

from robocsl.robot.drivers.feetech.codec import Instruction, Packet, sync_read, sync_write, word
from tests.served import served, wait_until

sdk = pytest.importorskip("scservo_sdk")


def sent_by(action):
    port = Mock(is_using=False, writePort=Mock(side_effect=len), readPort=lambda _: [])
    action(sdk.sms_sts(port))
    return bytes(port.writePort.call_args_list[0].args[0])


def group_write(servos, address, values):
    group = sdk.GroupSyncWrite(servos, address, 2)
    for id, value in values.items():
        raw = servos.scs_toscs(value, 15)
        group.addParam(id, [servos.scs_lobyte(raw), servos.scs_hibyte(raw)])
    group.txPacket()


def group_read(servos, ids):
    group = sdk.GroupSyncRead(servos, 56, 2)
    for id in ids:
        group.addParam(id)
    return group


WHEELS = {7: -1129, 8: 0, 9: 1129}
GOAL = bytes([41, 50]) + word(2048) + word(0) + word(1000)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Packet(1, Instruction.PING).encode(), lambda s: s.ping(1)),
        (Packet(1, Instruction.READ, bytes([56, 2])).encode(), lambda s: s.ReadPos(1)),
        (Packet(1, Instruction.WRITE, GOAL).encode(), lambda s: s.WritePosEx(1, 2048, 1000, 50)),
        (sync_read(56, 2, [1, 2, 3]), lambda s: group_read(s, [1, 2, 3]).txPacket()),
        (
            sync_write(46, {id: word(speed) for id, speed in WHEELS.items()}),
            lambda s: group_write(s, 46, WHEELS),
        ),
    ],
)
def test_our_packets_are_the_makers_byte_for_byte(ours, theirs):
    assert ours == sent_by(theirs)


def test_the_sdk_pings_reads_writes_and_moves_the_emulated_servos():
    with served("lekiwi") as robot:
        port = sdk.PortHandler(robot.port)
        assert port.openPort()
        port.setPacketTimeout = lambda _: port.setPacketTimeoutMillis(2000)  # for a busy machine
        servos = sdk.sms_sts(port)
        assert [servos.ping(id) for id in range(1, 10)] == [(777, 0, 0)] * 9
        assert servos.write1ByteTxRx(2, 21, 16) == (0, 0)
        assert servos.read1ByteTxRx(2, 21) == (16, 0, 0)

        servos.WritePosEx(1, 2200, 1000, 50)
        wait_until(lambda: servos.ReadPos(1) == (2200, 0, 0))
        before = servos.ReadPos(5)[0]
        servos.RegWritePosEx(5, 2000, 0, 0)
        assert servos.ReadPos(5)[0] == before != 2000
        servos.RegAction()
        wait_until(lambda: servos.ReadPos(5)[0] == 2000)
        group = group_read(servos, [1, 5])
        assert group.txRxPacket() == sdk.COMM_SUCCESS
        assert [group.getData(id, 56, 2) for id in (1, 5)] == [2200, 2000]

        servos.WriteSpec(7, -1000, 50)
        wait_until(lambda: (servos.ReadSpeed(7)[0], servos.ReadMoving(7)[0]) == (-1000, 1))
        servos.write1ByteTxRx(1, 40, 128)
        assert servos.ReadPos(1)[0] == 2048
        port.closePort()
