"""What `halocline smooth` computes, on each kind of grid, device and number of ranks."""

import numpy as np
import pytest
from harness import CPU, CUDA, DEVICES, assert_same_bits, card, emulated
from smoothing import (
    LAT,
    LON,
    RADIUS,
    area_mean,
    assert_same_maps,
    centres,
    damping,
    harmonic,
    noise,
    smooth,
    smooth_file,
)

ROWS = {
    "centred": centres(60, -90, 90),
    "on-poles": np.linspace(-90, 90, 61),
    "gaussian": np.degrees(np.arcsin(np.polynomial.legendre.leggauss(60)[0])),
}
POLE_ROWS = np.linspace(-90, 90, 19)


@pytest.mark.parametrize(
    ("on", "rows"),
    [*(CPU.param(rows, name=rows) for rows in ROWS), CUDA[0].param("on-poles", name="on-poles")],
)
def test_waves_are_damped_within_the_promise_at_40_cells(halocline, on, rows):
    lat, lon = ROWS[rows], centres(120, 0, 360)
    scale = 40 * np.radians(3) * RADIUS
    waves = [(1, 1), (2, 0), (2, 2), (3, 1), (4, 0), (4, 4), (8, 1), (30, 17)]
    values = np.array([harmonic(*wave, lat, lon) for wave in waves])
    exact = values * np.array([damping(degree, scale) for degree, _ in waves])[:, None, None]
    result = smooth(halocline, values, lat=lat, lon=lon, scale=scale, on=on)
    assert abs(result - exact).max() < 0.002


@pytest.mark.smoke
@pytest.mark.parametrize("lat", [LAT, POLE_ROWS], ids=["centred", "on-poles"])
def test_each_map_keeps_its_own_land_and_mean(halocline, lat):
    values = noise(2, 3, lat.size, LON.size)
    result = smooth(halocline, values, lat=lat)
    assert np.array_equal(np.isnan(result), np.isnan(values))
    assert area_mean(result, lat) == pytest.approx(area_mean(values, lat), abs=1e-8)
    assert np.nanstd(result) < 0.5 * np.nanstd(values)
    assert_same_bits(result[1, 2], smooth(halocline, values[1, 2], lat=lat))


def test_nothing_crosses_a_wall_of_land(halocline):
    values = noise(18, 36, land=0)
    values[:, [3, 20]] = np.nan
    values[:, 4:20] = 1.5
    result = smooth(halocline, values)
    assert abs(result[:, 4:20] - 1.5).max() < 1e-8


def test_empty_and_constant_maps_pass_through(halocline):
    values = noise(4, 18, 36)
    values[0] = np.nan
    values[2] = 0 * values[2] + 273.15
    result = smooth(halocline, values, ranks=2)
    assert_same_maps(result[::2], values[::2])
    assert np.nanstd(result[3]) < 0.5 * np.nanstd(values[3])


def test_a_spike_stays_positive_and_keeps_its_total(halocline):
    values = np.zeros((18, 36))
    values[11, 0] = 1
    result = smooth(halocline, values, scale=3000)
    assert result.min() >= 0
    assert result.max() == result[11, 0]
    assert area_mean(result) == pytest.approx(area_mean(values), rel=1e-7)
    assert result[11, 1] == pytest.approx(result[11, -1], rel=1e-6)


def test_a_pole_has_one_value(halocline):
    result = smooth(halocline, noise(19, 36, land=0), lat=POLE_ROWS)
    assert np.ptp(result[0]) == np.ptp(result[-1]) == 0


def test_there_is_no_seam(halocline):
    values = noise(18, 36)
    turned = smooth(halocline, np.roll(values, 18, axis=1), lon=LON - 180)
    np.testing.assert_allclose(np.roll(turned, 18, axis=1), smooth(halocline, values), atol=1e-7)


def test_the_order_of_the_file_changes_nothing(halocline):
    values = noise(2, 18, 36)
    expected = smooth(halocline, values)
    backwards = smooth(halocline, values[:, ::-1, ::-1], lat=LAT[::-1], lon=LON[::-1], ranks=4)
    assert_same_maps(backwards[:, ::-1, ::-1], expected)
    transposed = smooth(halocline, values.T, axes=("lon", "lat", "time"), ranks=2)
    assert_same_maps(transposed.T, expected)
    repeated = smooth(halocline, np.dstack([values, values[..., :1]]), lon=np.append(LON, 365))
    assert_same_maps(repeated, np.dstack([expected, expected[..., :1]]))


def test_a_region_has_walls_also_across_the_date_line(halocline):
    """Cosines fit between insulated walls, and a strip on the equator is nearly flat."""
    lat, offset = centres(4, -0.5, 0.5), centres(80, 0, 20)
    values = np.tile(np.cos(np.pi * offset / 20), (4, 1))
    exact = values * np.exp(-((1500 * 9 / RADIUS) ** 2) / 24)
    lon = (170 + offset + 180) % 360 - 180
    for order in (np.arange(80), np.argsort(lon)):
        result = smooth(halocline, values[:, order], lat=lat, lon=lon[order], scale=1500)
        assert abs(result - exact[:, order]).max() < 0.001


def test_a_lone_row_or_column(halocline):
    lat, lon = centres(90, -90, 90), centres(180, 0, 360)
    row = np.cos(np.radians(lon))[None]
    result = smooth(halocline, row, lat=np.array([60.0]), lon=lon, scale=9000)
    assert abs(result - row * np.exp(-((2 * 9000 / RADIUS) ** 2) / 24)).max() < 0.002
    column = harmonic(3, 0, lat, np.zeros(1))
    result = smooth(halocline, column, lat=lat, lon=np.zeros(1), scale=9000)
    assert abs(result - column * damping(3, 9000)).max() < 0.002


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_the_size_of_the_values_does_not_matter(halocline, factor):
    values = noise(18, 36) - 1.5
    result = smooth(halocline, values * factor) / factor
    np.testing.assert_allclose(result, smooth(halocline, values), atol=1e-8)


def test_the_longest_scale_gives_the_mean(halocline):
    values = noise(18, 36, land=0)
    result = smooth(halocline, values, scale=1e6)
    assert abs(result - area_mean(values)).max() < 1e-6


def test_sigma_is_the_scale_over_the_root_of_12(halocline):
    expected = smooth(halocline, noise(18, 36))
    result = smooth_file(halocline, "--sigma", f"{6e6 / 12**0.5} m")
    np.testing.assert_allclose(result, expected, atol=1e-8)


@pytest.mark.parametrize(
    ("on", "ranks"),
    [
        CPU.param(2),
        CPU.param(5),
        card("direct").param(1),
        emulated("managed", "random", 1).param(3),
        emulated("ipc", "early").param(2),
        *(on.param(2) for on in (*DEVICES[1:], CUDA[1])),
    ],
)
def test_the_same_bits_on_any_ranks_and_in_any_mode(halocline, on, ranks):
    values = noise(3, 19, 36)
    values[1] = values[0] ** 2
    values[1, 9, 5:9] = np.nan  # only one band's mask changes
    # A GPU sums its rows in another order than a CPU, so it is held to its own single rank.
    expected = smooth(halocline, values, lat=POLE_ROWS, on=CUDA[0] if on.device == "cuda" else CPU)
    assert_same_maps(smooth(halocline, values, lat=POLE_ROWS, ranks=ranks, on=on), expected)
