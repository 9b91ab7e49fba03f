import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robocsl.config.robot import load_robot
from robocsl.config.scene import load_scene
from robocsl.robot.clock import VirtualClock
from robocsl.robot.drivers.feetech.codec import (
    MAX_PACKET_BYTES,
    Decoder,
    Packet,
    signed,
    sync_write,
    word,
)
from robocsl.robot.drivers.feetech.omni_wheels import OmniWheels
from robocsl.sim.scene.bench import Bench
from robocsl.sim.scene.emulator import SceneEmulator

SPEC = load_robot("lekiwi")
SCENE = load_scene(SPEC)
OMNI = OmniWheels(SPEC.servos.wheels)
PACKETS = st.builds(
    Packet,
    st.integers(0, 254),
    st.integers(0, 255),
    st.lists(st.integers(0, 254), max_size=40).map(bytes),
)


@given(st.lists(PACKETS, max_size=5), st.integers(1, 60))
def test_packets_survive_any_splitting_and_merging(packets, size):
    stream, decoder = b"".join(packet.encode() for packet in packets), Decoder()
    chunks = (stream[at : at + size] for at in range(0, len(stream), size))
    assert [packet for chunk in chunks for packet in decoder.feed(chunk)] == packets


@given(st.lists(st.binary(max_size=300) | st.just(b"\xff\xff\x01\xf0")))
def test_any_bytes_are_taken_in_bounded_memory_and_the_next_packet_is_found(chunks):
    decoder, valid = Decoder(), Packet(1, 0, b"\x00\x08")
    for chunk in chunks:
        decoder.feed(chunk)
        assert len(decoder.pending) <= MAX_PACKET_BYTES
    assert valid in decoder.feed(valid.encode() * 2)


@given(PACKETS, st.integers(0, 400))
def test_a_flipped_bit_is_never_read_as_that_servos_data(packet, bit):
    data = bytearray(packet.encode())
    data[bit // 8 % len(data)] ^= 1 << bit % 8
    assert all(len(found.data) != len(packet.data) for found in Decoder().feed(bytes(data)))


def test_a_checksum_may_equal_the_header_byte():
    packet = Packet(1, 0, b"\xfb\x00")
    assert packet.encode()[-1] == 0xFF
    assert Decoder().feed(packet.encode() * 3) == [packet] * 3


@given(st.integers(-2047, 2047), st.sampled_from([11, 15]))
def test_sign_and_magnitude(value, sign_bit):
    assert signed(int.from_bytes(word(value, sign_bit), "little"), sign_bit) == value


def test_an_empty_set_of_targets_sends_nothing():
    assert sync_write(42, {}) == b""


@given(
    st.lists(
        st.builds(
            Packet,
            st.sampled_from([1, 6, 7, 254]),
            st.sampled_from([1, 2, 3, 4, 5, 0x82, 0x83]),
            st.binary(max_size=60),
        )
    )
)
def test_the_emulated_servos_answer_any_packets_with_valid_ones(packets):
    emulator = SceneEmulator(SPEC, Bench(SPEC, SCENE, noise=0, seed=0), VirtualClock())
    for packet in packets:
        reply = emulator.device.receive(packet.encode())
        emulator.clock.sleep(1)
        assert not reply or reply.startswith(b"\xff\xff")


@pytest.mark.parametrize(
    ("velocity", "ticks"),
    [
        ((0.1, 0, 0), [-1129, 0, 1129]),
        ((0, 0.1, 0), [652, -1304, 652]),
        ((0, 0, math.radians(30)), [853] * 3),
    ],
)
def test_wheel_speeds_are_the_published_ones(velocity, ticks):
    assert [round(speed) for speed in OMNI.wheel_speeds(velocity)] == ticks


def test_wheels_that_would_be_too_fast_are_all_slowed_and_the_heading_holds():
    speeds = OMNI.wheel_speeds((1.0, 0.5, 0.0))
    ahead, left, turn = OMNI.displacement(speeds)
    assert max(map(abs, speeds)) == pytest.approx(3000)
    assert (left / ahead, turn) == pytest.approx((0.5, 0))


def test_odometry_follows_an_arc():
    quarter = OMNI.wheel_speeds((0.05 * math.pi / 2, 0, math.pi / 16))
    assert OMNI.displacement([8 * ticks for ticks in quarter]) == pytest.approx(
        (0.4, 0.4, math.pi / 2)
    )
