import numpy as np

from greedify_numeric.projection import least_squares


def test_a_weighting_that_overflowed_spoils_only_its_own_fit():
    mass = np.array([[0.25, 0.75], [np.nan, 0.0], [np.inf, 1.0]])
    fit = least_squares(np.ones((2, 1)), mass, np.array([4.0, 8.0]))
    assert fit.exists.tolist() == [True, False, False]
    np.testing.assert_allclose(fit.weights[0], [7])
