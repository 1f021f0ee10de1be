"""Each case is `value | label | language | statement => what is read`, with `-` for nothing."""

import time
from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from afcs_store.values import typed_value
from afcs_store.values.typed import day_of
from benchmarks.values import described

NUMBERS = """
1,234,567 => 1234567
79 000 => 79000
12,34,567 => 1234567
.289 => 0.289
−42.5 => -42.5
+2 => 2
3,5 => -
01208 => -
12.400 | Einwohner | de => 12400
12.400 => 12.4
1 234,5 | | fr => 1234.5
1.234 | | fr => -
1,234 | | zzz => -
234 | | zzz => 234
१२,३४५ | | hi => 12345
3.5 million => 3500000
2 crore => 20000000
1,2 Milliarden Euro | | de => 1200000000 EUR
2 Billionen | | de => 2000000000000
3 mil millones de euros | | es => 3000000000 EUR
5,5 млн человек | | ru => 5500000 человек
1億2000万人 | | ja => 120000000 人
$5m => 5000000 $
US$ 1,714 million (2014) => 1714000000 USD
£3bn => 3000000000 GBP
-€5 => -5 EUR
5 m => 5 m
5K => -
330 metres => 330 m
12 square kilometres => 12 km²
12 km2 => 12 km²
163,64 Quadratkilometer | | de => 163.64 km²
21.4/km² (56.0/sq mi) => 21.4 /km²
$5 per share => 5 $ per share
5 ft 11 in (1.80 m) => 71 in
1 h 30 min => 90 min
45 per cent of the vote => 45 %
35,67 % | | de => 35.67 %
14 medals => 14 medals
14 Olympic medals => 14 Olympic medals
12.400 Einwohner | | de => 12400 Einwohner
2½ => 2.5
3/4 => 0.75
two-thirds => 0.666667
12/30 => -
21 of 50 => 21
2, including Ada => 2
1.5×10⁶ => 1500000
6.02 × 10^23 => 602000000000000000000000
10⁻³ => 0.001
1.5e-3 => 0.0015
3rd => 3
twenty-first => 21
third place => 3
No. 1 (April 10, 1995) => 1
5. | Rang | de => 5
twenty-one => 21
three children => 3 children
One Direction => -
Third Reich => -
3rd Earl of Leeds => -
50 Cent => -
2001: A Space Odyssey => -
40 Wall Street => -
300 | Film => -
10118 | Zip code => -
5–10 km => 5..10 km
$5 to 10 million => 5000000..10000000 $
500,000–2 million => 500000..2000000
between 20 and 30 people => 20..30 people
-5 to -2 °C => -5..-2 °C
18–24 | Age => 18..24
1–3 | Score => -
1–3 | Leeds United => -
about 3,000 => 3000 ~
more than 300 => 300 ~
5.2 ± 0.1 km => 5.2 km ~
65+ => 65 ~
etwa 300 | | de => 300 ~
4,858,979 (2015 est.) => 4858979 ~
▲ 1,234[1] => 1234
3:38.17 => 218.17 s
3:45 | Length => 225 s
3:45 | Time => -
13:41:41 | Time => -
6–3, 4–6 => -
"""
DATES = """
3 May 1921 => 1921-05-03 day
May 3, 1921 => 1921-05-03 day
Tuesday, the 3rd of May 1921 => 1921-05-03 day
Sept. 3, 1921 => 1921-09-03 day
1921-05-03 => 1921-05-03 day
3-May-1921 => 1921-05-03 day
25/03/1931 => 1931-03-25 day
03/25/1931 => 1931-03-25 day
12/03/1931 => -
12.03.1931 | | de => 1931-03-12 day
3. Mai 1921 | | de => 1921-05-03 day
1er mai 1921 | | fr => 1921-05-01 day
3 de mayo de 1921 | | es => 1921-05-03 day
3 мая 1921 года | | ru => 1921-05-03 day
1921年5月3日 | | ja => 1921-05-03 day
1921年 | | zh => 1921-01-01 year
31 February 1921 => -
3 May => -
3 mai | | fr => -
3 May 21 => -
11 May 1981 (aged 36) => 1981-05-11 day
Ada Brook · May 3, 1921 (age 44) · Leeds, England => 1921-05-03 day
3 May 1921; 103 years ago => 1921-05-03 day
July 20, 1969, 17:44:00 UTC => 1969-07-20 day
May 1921 => 1921-05-01 month
1921-05 => 1921-05-01 month
c. 1450 => 1450-01-01 year ~
c. 1450 – c. 1516 => 1450-01-01..1516-12-31 year ~
summer 1921 => 1921-01-01 year
before 1921 => -
the mid-1920s => 1920-01-01 decade
1920er | | de => 1920-01-01 decade
1800s => -
19th century => 1801-01-01 century
19. Jahrhundert | | de => 1801-01-01 century
the fifth century BC => 500BC-01-01 century
5th–6th centuries => 401-01-01..600-12-31 century
15 March 44 BC => 44BC-03-15 day
44 v. Chr. | | de => 44BC-01-01 year
44 av. J.-C. | | fr => 44BC-01-01 year
AD 79 => 79-01-01 year
384–322 BC => 384BC-01-01..322BC-12-31 year
27 BC – AD 14 => 27BC-01-01..14-12-31 year
9000 BC => -
2013–14 => 2013-01-01..2014-12-31 year
the 1999–00 season => 1999-01-01..2000-12-31 year
1927/28 => 1927-01-01..1928-12-31 year
2011-12 => -
1921–1925 => 1921-01-01..1925-12-31 year
from 1921 to 1925 => 1921-01-01..1925-12-31 year
1969–present => 1969-01-01 year
3–5 May 1921 => 1921-05-03..1921-05-05 day
May 3–5, 1921 => 1921-05-03..1921-05-05 day
May-June 1921 => 1921-05-01..1921-06-30 month
3 May 1921 – 5 June 1922 => 1921-05-03..1922-06-05 day
1925–1921 => -
3-May, 1921 => -
1990 census => -
2014 Six Nations => -
"""
IN_CONTEXT = """
1912 | Votes => 1912
1912 | Stimmen | de => 1912
1912 | Year => 1912-01-01 year
1912 | Founded => 1912-01-01 year
1912 | Vuosi | fi => 1912-01-01 year
1912 | Population year => 1912-01-01 year
1912 | Number built => 1912
1912 | 1968 => 1912
1912 | Lithium => -
1912 votes => 1912 votes
1200–1500 | Elevation => 1200..1500
476 | Died => 476-01-01 year
122 | Played => 122
1912 | had 300 people in | en | Ormby had 300 people in 1912. => 1912-01-01 year
1912 | had in 1968 | en | Ormby had 1912 inhabitants in 1968. => 1912
63 | was born in | en | Cato was born in 63. => 63-01-01 year
14 | played in games | en | Brook played in 14 games. => 14
14 | won in 1984 | en | Brook won 14 in 1984. => 14
3.5 | cost | en | The bridge cost about $3.5 million. => 3500000 $ ~
330 | is long | en | The bridge is 330 metres long. => 330 m
1 | ranks | en | Of 1,500 km of roads, it ranks 1. => 1
12.5 | Area (km²) => 12.5 km²
120 | Area (ha x10³) => 120000 ha
387 | Density per km² => 387 /km²
Arbutus · 4AD · Columbia | Labels => -
8 | Team record / W => 8
2 | Term(s) => 2
13 | Density (per km²) => 13 /km²
154 | Cost (US $000) => 154000 USD
2003-04 | Season => 2003-01-01..2004-12-31 year
1592 aa | Length => 1592 aa
6.1/10 => 6.1
15,341 | Gore Hundred => 15341
1/4 | Cup => -
388 | GDP in bn => 388000000000
1927 | is a film from | en | Siren is a film from 1927. => 1927-01-01 year
$5 million | , a 1997 film, grossed => 5000000 $
1989 | released the album => -
514 | Area code(s) => -
1,234 | won votes, 45% of all => 1234
3 | has towers of 20 m => 3
3 | has branches in a city of 2 million => 3
7 | 2010 area (km²) => 7 km²
1200 | planted trees | en | Brook planted 1200 trees. => 1200
1968 | joined the riots | en | Brook joined the 1968 riots. => 1968-01-01 year
120 | scored that year | en | Brook scored 120 that year. => 120
2007 and 2014 | won in => -
9 and 11 May 2023 => -
between 1962 and 1983 => 1962-01-01..1983-12-31 year
zwischen 1962 und 1983 | | de => 1962-01-01..1983-12-31 year
from about 1585 to 1613 => 1585-01-01..1613-12-31 year ~
thirteen and a half months => 13.5 month
100 minutes | is the length of the film => 100 min
12.5 | Share (%) => 12.5 %
1.3 (34.3) | Mean daily °C (°F) => 1.3 °C
5.2 | Revenue (US$ millions) => 5200000 USD
5.2 | Population (in thousands) => 5200
5.2 | Population (millions) | en | Ormby has 5.2 million people. => 5200000
5.2 billion | Revenue (millions) => 5200000000
"""


@pytest.mark.parametrize("cases", [NUMBERS, DATES, IN_CONTEXT], ids=["numbers", "dates", "context"])
def test_a_value_is_read_as_a_person_would_read_it(cases):
    expected = dict(line.split(" => ") for line in cases.strip().splitlines())
    found = {}
    for case in expected:
        value, label, language, statement, *_ = [*map(str.strip, case.split("|")), "", "", ""]
        found[case] = described(typed_value(value, label, language or "en", statement))
    assert found == expected


CODES = "en de fr es pt it nl pl ru uk sv fi tr ar hi ta ja zh ko vi id hu cs el he"
LANGUAGES = st.sampled_from(CODES.split())


@given(st.dates(date(1000, 1, 1), date(2100, 1, 1)), LANGUAGES)
def test_a_date_in_its_languages_long_form_is_read_back(day, language):
    typed = typed_value(format_date(day, "long", language), "", language)
    assert (typed.value_date, typed.date_precision) == ((day - date(2000, 1, 1)).days, "day")


@given(st.integers(-(10**12), 10**12), LANGUAGES)
def test_a_number_with_its_languages_separators_is_read_back(hundredths, language):
    number = Decimal(hundredths) / 100
    text = format_decimal(number, locale=language)
    assert typed_value(text, "total", language).value_number == number


PIECES = [*"0129²½٣,.:/-–+^×e%$()? ", "10", "1921", "May", "BC", "th", "km", "million", " to ", "s"]
NOISE = st.lists(st.sampled_from(PIECES), max_size=9).map("".join) | st.text(max_size=30)


@given(NOISE, NOISE, LANGUAGES | st.text(max_size=5), NOISE)
def test_any_text_gives_what_postgres_can_store(value, label, language, before):
    typed = typed_value(value, label, language, f"{before} {value}{label}")
    assert None in (typed.value_number, typed.value_date)
    assert typed.value_number_max is None or typed.value_number < typed.value_number_max
    assert typed.value_date_end is None or day_of(-4712) <= typed.value_date <= typed.value_date_end
    assert typed.value_number is None or abs(typed.value_number.adjusted()) < 1000


@pytest.mark.parametrize("piece", ["1 ", "1-", "(", "1万", "million ", "1 ft ", "a · ", "1, "])
def test_repetitive_text_takes_no_long_time(piece):
    start = time.process_time()
    for length in (199, 100_000):
        text = "1" + (piece * length)[:length]
        typed_value(text, text, "ja", text * 2)
    assert time.process_time() - start < 2
