"""Documents: reading them, the room that they take, and that none is ever cut."""

import tomllib

import pytest

from access.roles import User
from assistants.room import DocumentFit
from common.errors import UserError
from common.folders import APP_FOLDER
from common.jobs import Job
from common.units import MB
from compare.chat.columns import Column
from compare.chat.turns import questions_in
from compare.questions.starters import starter_task
from files import documents
from files.documents import Attachment, read_document
from tests.asking import reply, user
from tests.checkpoints import entry
from tests.documents import docx, drawn_pdf, paragraph, pdf, table, text_at
from ui.documents import UPLOAD_MB

TEXT = "退货期限是三十天，会员是六十天。\n# Fees\n4 €"
INSERTED = "<w:p><w:ins><w:r><w:t>Added later.</w:t></w:r></w:ins></w:p>"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_text_as_people_save_it(encoding):
    assert read_document("a.md", TEXT.replace("\n", "\r\n").encode(encoding)).text == TEXT


def test_a_word_file_keeps_its_rows_and_its_tracked_insertions():
    content = docx(paragraph("退货 &amp; fees"), table(("Post", "4"), ("Van", "25")), INSERTED)
    assert read_document("a.docx", content).text == (
        "退货 & fees\n\n| Post | 4 |\n| Van | 25 |\n\nAdded later."
    )


def test_a_pdf_says_which_pages_have_no_text():
    read = read_document("a.PDF", pdf("One", "", "Three"))
    assert read.text == "One\n\nThree" and str(read.left_out()).endswith(": 2.")
    assert read_document("misnamed.txt", pdf("One")).left_out() is None


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.pdf", pdf("", ""), "probably a scan"),
        ("a.pdf", pdf("x", has_password=True), "has a password"),
        ("a.pdf", pdf("x")[:200], "damaged"),
        ("a.pdf", pdf(*[""] * 2001), "more than 2,000 pages"),
        ("a.docx", docx(paragraph("x"))[:90], "damaged"),
        ("a.docx", docx(), "has no text"),
        ("a.doc", b"\xd0\xcf\x11\xe0 old", "Save it as DOCX"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0", "cannot read"),
        ("a.txt", b" \n", "has no text"),
        ("a.txt", b"word " * 1_200_001, "more than 6,000,000 characters"),
        ("a.txt", b" " * 25_000_000, "more than 6,000,000 characters"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_taken_whole_is_refused_with_the_reason(name, content, words):
    with pytest.raises(UserError, match=words):
        read_document(name, content)


def test_a_file_may_be_large_for_its_pictures_but_no_larger_than_the_limit():
    with_pictures = drawn_pdf(text_at(9, 9, "One"), "%" + "0" * 21 * MB)
    assert read_document("a.pdf", with_pictures).text == "One"
    with pytest.raises(UserError, match="larger than 200 MB"):
        read_document("a.pdf", bytes(documents.MAX_BYTES + 1))


def test_the_page_and_the_server_take_an_upload_as_large_as_a_document_may_be():
    config = tomllib.loads((APP_FOLDER / ".streamlit" / "config.toml").read_text())
    assert config["server"]["maxUploadSize"] >= UPLOAD_MB
    assert UPLOAD_MB * 1_000_000 >= documents.MAX_BYTES  # As the page counts on a Mac.


def test_a_chats_document_comes_first_in_every_column_and_is_kept(scripted_workspace, scripted):
    columns = [Column("a"), Column("b", {"system_prompt": "Be brief."})]
    chat = scripted_workspace.new_conversation(columns, "Be kind.")
    chat.attach(Attachment("policy.txt", "30 days {{question}}"))
    for prompt in ("How long?", "And if I am a member?"):
        chat.ask(prompt, scripted_workspace.catalog())
        assert chat.wait(60)
    whole = "<document>\n30 days {{question}}\n</document>\n\n"
    systems = [request.messages[0]["content"] for _, request in scripted.requests]
    assert systems == [f"{whole}Be kind.", f"{whole}Be brief."] * 2
    again = scripted_workspace.new_conversation([])
    again.restore(scripted_workspace.conversations.latest(User(), 1)[0])
    assert again.document == chat.document
    assert list(questions_in(again.turns))[1] == (
        "And if I am a member?",
        (("user", "How long?"), ("assistant", "a says How long?")),
    )


def test_the_room_is_counted_by_the_models_tokenizer_and_the_offer_holds_it(models, registry):
    policy, model = starter_task("policy-en").task.document, entry(models.tiny, "llamacpp")
    seen = registry.preview(model, Job())
    room = DocumentFit.of(policy, model, seen)
    assert room.is_exact and not room.fits and room.larger_context == 2048
    asked = [{"role": "system", "content": policy.ahead_of("")}, user("How long?")]
    assert "raise context_length" in str(reply(registry, model, asked).error)

    larger = model.with_values({"engine": {"context_length": room.larger_context}})
    first = reply(registry, larger, asked, max_new_tokens=2)
    second = reply(registry, larger, [asked[0], user("How much?")], max_new_tokens=2)
    assert DocumentFit.of(policy, larger, seen).fits and policy.text in first.sent_prompt
    assert (
        0 < first.prompt_tokens - room.document_tokens < 40
        and second.cached_tokens > room.document_tokens
    )

    endless = DocumentFit.of(Attachment("a", policy.text * 5), model, seen)
    assert endless.larger_context is None and "4,096 at most" in str(endless.describe())
