import pytest

from udfs.spelling.phonetic import FORM_WEIGHTS, LANGUAGES, phonetic_forms, phonetic_similarity
from udfs.spelling.similarity import string_similarity

# Worked out by a separate implementation of the two definitions.
SCORES = [
    ("ab", "abab", 0.969345, 0.973826),
    ("ab", "ababab", 0.910099, 0.934777),
    ("ab", "abcd", 0.741846, 0.757362),
    ("fluoxetina", "fluoxetina", 1.000000, 1.000000),
    ("fluoxetina", "fluoxetin", 0.948359, 0.967833),
    ("fluoxetina", "ffluoxetina", 0.978307, 0.995933),
    ("fluoxetina", "fluoextina", 0.900000, 0.950000),
    ("fluoxetina", "fluozetina", 0.870000, 0.975625),
    ("fluoxetina", "floxetina", 0.918411, 0.952858),
    ("fluoxetina", "fluxotina", 0.848532, 0.916047),
    ("fluoxetina", "duloxetina", 0.830000, 0.855000),
    ("fluoxetina", "fluoxetinapara", 0.844422, 0.871028),
    ("paracetamol", "paracetamól", 0.880000, 0.992500),
    ("amitriptilina", "amitryptilina", 0.920000, 0.985000),
    ("amitriptilina", "nortriptilina", 0.830000, 0.871710),
    ("sinvastatina", "atorvastatina", 0.858515, 0.864787),
]
FORMS = [
    "fluoxetina fluoxetina fluozetina uoeia flztn flstm flfpm",
    "paracetamol paracetamol parasetamol aaeao prstml plstml plfpml",
    "risperidona risperidona Risperidona ieioa Rsprdn lspltm lfplpm",
    "hidroclorotiazida hidroclorotiazida idroklorotiazida ioooiaia drklrtzd tlklltst plpllpfp",
    "quetiapina quetiapina ketiapina eiaia ktpn ktpm pppm",
    "coração coracao korasao oaao krs kls plf",
]


@pytest.mark.parametrize(("a", "b", "string", "phonetic"), SCORES)
def test_portuguese_scores(a, b, string, phonetic):
    assert string_similarity(a, b) == pytest.approx(string, abs=1e-6)
    assert phonetic_similarity(a, b, "pt") == pytest.approx(phonetic, abs=1e-6)


@pytest.mark.parametrize("forms", FORMS)
def test_portuguese_forms(forms):
    assert phonetic_forms(forms.split()[0].upper(), "pt") == tuple(forms.split())


@pytest.mark.parametrize(
    "pair",
    ["night nite", "knight night", "write rite", "Philip Fillip", "cell sell", "meet meat",
     "Xanax zanaks", "codeine kodein", "chlorine klorine", "Smith Smyth", "Geri Jerry"],
)  # fmt: skip
def test_english_homophones_share_their_phonemes(pair):
    a, b = (phonetic_forms(word, "en") for word in pair.split())
    assert a[2:] == b[2:]


@pytest.mark.parametrize("pair", ["thin tin", "ship sip", "cat sat", "sing sin"])
def test_english_keeps_different_sounds_apart(pair):
    a, b = (phonetic_forms(word, "en") for word in pair.split())
    assert a[2] != b[2]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("word", ["", "h", "李", "किरण", "two words"])
def test_any_word_has_every_form_and_matches_itself(language, word):
    assert len(phonetic_forms(word, language)) == len(FORM_WEIGHTS)
    assert phonetic_similarity(word, word, language) == 1


def test_an_unknown_language_is_refused():
    with pytest.raises(ValueError, match="en, pt"):
        phonetic_forms("word", "xx")
