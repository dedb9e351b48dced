"""Stored sets of questions: their versions, and who sees them."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from access.roles import User
from common.errors import UserError
from compare.questions.sets import QuestionSet, QuestionSets
from history.database import Database
from history.visibility import Visibility
from tests.evaluating import numbered

ANN, BO, ADMIN = User("ann", admin=False), User("bo", admin=False), User("admin-cy")
CASES = numbered(2)


@pytest.fixture
def sets_of(tmp_path):
    database = Database(tmp_path / "db")
    return lambda user: QuestionSets(database.limited_to(Visibility.of(user)))


def test_versions_are_kept_and_their_numbers_never_reused(sets_of):
    anns, bos = sets_of(ANN), sets_of(BO)
    first = anns.save(QuestionSet(" My  set ", CASES), ANN.id)
    assert first == QuestionSet("My set", CASES, 1) == anns.save(first, ANN.id)
    anns.set_shared(first.id, True)
    second = bos.save(QuestionSet("My set", CASES[:1]), BO.id)
    bos.set_shared(second.id, True)
    assert second.version == 2
    with pytest.raises(UserError, match="Only whoever"):
        anns.delete(second.id, ANN)
    sets_of(ADMIN).delete(second.id, ADMIN)
    assert (bos.get("My set", 1), bos.get("My set", 2)) == (first, None)
    assert bos.save(QuestionSet("My set", CASES[:1]), BO.id).version == 3
    anns.delete(first.id, ANN)
    assert [(kept.version, kept.owner, kept.size) for kept in bos.versions()] == [(3, "bo", 1)]


def test_savers_at_once_each_get_a_version(sets_of):
    sets = sets_of(ANN)

    def save(size):
        return sets.save(QuestionSet("s", numbered(size)), ANN.id)

    with ThreadPoolExecutor(8) as pool:
        saved = list(pool.map(save, range(1, 9)))
    assert sorted(questions.version for questions in saved) == [*range(1, 9)]
    assert [sets.get("s", questions.version) for questions in saved] == saved


@pytest.mark.parametrize("stranger", [BO, ADMIN, User()])
def test_a_private_set_does_not_exist_for_anyone_else(sets_of, stranger):
    anns, theirs = sets_of(ANN), sets_of(stranger)
    private = [anns.save(QuestionSet("Pay", cases), ANN.id) for cases in (CASES[:1], CASES)]
    assert (theirs.versions(), theirs.get("Pay", 1), theirs.read(private[0].id)) == ([], None, None)
    with pytest.raises(UserError, match="another browser"):
        theirs.set_shared(private[0].id, True)
    theirs.delete(private[0].id, stranger)
    assert theirs.save(QuestionSet("Pay", CASES), stranger.id).version == 1
    assert [anns.read(version.id) for version in anns.versions()] == private[::-1]


def test_only_its_owner_shares_a_version_and_the_next_one_is_private(sets_of):
    anns, bos = sets_of(ANN), sets_of(BO)
    first = anns.save(QuestionSet("Pay", CASES), ANN.id)
    anns.set_shared(first.id, True)
    anns.save(QuestionSet("Pay", CASES[:1]), ANN.id)
    assert [version.id for version in bos.versions()] == [first.id]
    for other in (BO, ADMIN):
        with pytest.raises(UserError, match="another browser"):
            sets_of(other).set_shared(first.id, False)
    copy = bos.save(first, BO.id)
    anns.set_shared(first.id, False)
    assert [bos.read(version.id) for version in bos.versions()] == [copy]
