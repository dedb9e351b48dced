"""The Models page's draft: the model that is being added."""

from pydantic import Field

from ui.state.drafts import PageDraft


class ModelsDraft(PageDraft):
    page = "models"

    kind: str = "model"  # What is to be added.
    address: str = ""
    name: str = ""
    # The picked GGUF file, by the address that lists it.
    files: dict[str, str | None] = Field(default_factory=dict)

    server_address: str = ""
    key_variable: str = Field(default="", exclude=True)  # Someone may paste the key itself.
    server_model: str = ""
    chat_format: str = ""  # Empty for the model's own template.
    # The tokenizer's address, by the model on the server.
    tokenizers: dict[str, str] = Field(default_factory=dict)
