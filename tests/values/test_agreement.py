import pytest

from afcs_store.values import typed_value
from afcs_store.values.agreement import extent

AGREE = """
12,000 | 12,400
3.5 million | 3,460,000
1.8 m | 5 ft 11 in
100 km | 62 miles
about 300 | 320
5–10 km | 7 km
14 medals | 14
$5 | €7
5 m | 7 kg
20 °C | 68 °F
May 1921 | 3 May 1921
1920s | 3 May 1929
19th century | December 1900
c. 1450 | May 1453
1921–1925 | 3 May 1921 – 1 June 1925
44 BC | 15 March 44 BC
"""
DISAGREE = """
12,400 | 14,200
20 | 24
14 medals | 15
3.5 million | 3,700,000
100 km | 80 miles
about 300 | 400
5–10 km | 5–14 km
$5 | $7
3 May 1921 | 4 May 1921
May 1921 | 1 June 1921
1920s | January 1930
c. 1450 | May 1470
1921–1925 | 1921–1927
1921–1925 | 1921–1926
44 BC | AD 44
"""


@pytest.mark.parametrize(("pairs", "expected"), [(AGREE, False), (DISAGREE, True)], ids=["", "not"])
def test_values_disagree_only_beyond_rounding_and_units(pairs, expected):
    for pair in pairs.strip().splitlines():
        one, other = (extent(typed_value(text, "", "en")) for text in pair.split(" | "))
        assert one.disagrees(other) == other.disagrees(one) == expected, pair
