"""Servers with a `/generate_stream` route, which takes a finished prompt: TGI and LightLLM."""

from abc import abstractmethod
from contextlib import suppress
from typing import Any, ClassVar

from backends.contract import GREEDY_BELOW, Request
from backends.events import Usage
from backends.prompts.prompter import Formatter
from backends.remote.backend import REMOTE_SETTINGS, RemoteBackend
from backends.remote.failures import Busy, NoSuchRoute
from backends.remote.forms import SentForm
from backends.remote.pieces import Piece, count_in, text_in
from backends.remote.reply import Call
from catalog.answer_forms import FORMS
from catalog.schema import Entry
from catalog.settings import Generation
from common.jobs import Job
from weights.chat_template import doubts


class _GenerateBackend(RemoteBackend):
    also_one_of = ("source", "chat_format")
    route = "/generate_stream"
    info_route: ClassVar[str]
    most_stops: int
    formatter: Formatter | None = None

    @abstractmethod
    def parameters(self, settings: Generation, stops: list[str]) -> dict[str, Any]: ...

    @staticmethod
    def shortest_request(model: str) -> dict[str, Any]:
        return {"inputs": "Hi", "parameters": {"max_new_tokens": 1}}

    def introduce(self, job: Job) -> None:
        self.formatter = Formatter(self.folder, self.tokenizer, self.entry.chat_format)
        self.tell(*(doubts(self.entry.chat_format, self.folder) if self.folder else ()))
        with suppress(NoSuchRoute, Busy):  # A proxy may pass only the routes that generate.
            if isinstance(info := self.connection.describe(self.info_route, job), dict):
                name = info.get("model_id") or info.get("model_name")
                self.built_with["remote_model"] = str(name)
                if (most := count_in(info, "max_stop_sequences")) is not None:
                    self.most_stops = most

    def dropped(self, generation: Generation) -> set[str]:
        has_no_switch = self.formatter and not self.formatter.can_switch_thinking
        return {"thinking"} if has_no_switch or (generation.form and generation.thinking) else set()

    def ignored(self, entry: Entry, generation: Generation) -> list[str]:
        no_place = self.formatter and self.formatter.format.default_system is None
        unsent = ["system_prompt"] if no_place and entry.system_prompt else []
        return super().ignored(entry, generation) + unsent

    def call_for(self, request: Request) -> Call:
        assert self.formatter
        settings = request.generation
        thinking = False if settings.form else settings.thinking  # The form leaves it no room.
        prompt = self.formatter.for_a_server(request.messages, thinking)
        stops = (*(() if settings.ignore_eos else self.formatter.format.ends), *settings.stop)
        sent = stops[: self.most_stops]
        parameters = self.parameters(settings, list(sent))
        form = SentForm.of(settings, "listed fields") if settings.form else None
        if form:  # LightLLM is never asked for one.
            parameters["grammar"] = {"type": "json", "value": form.schema}
        return Call({"inputs": prompt, "parameters": parameters}, prompt, stops, sent, prompt, form)

    def _piece(self, token: dict[str, Any], usage: Usage, reason: str | None) -> Piece:
        text = "" if token.get("special") else text_in(token, "text")
        return Piece(text, "", usage, self.ending(reason), last=bool(reason))


class TgiBackend(_GenerateBackend):
    name = "tgi"
    honours = REMOTE_SETTINGS - {"presence_penalty", "ignore_eos"} | {"chat_format"}
    info_route = "/info"
    most_stops = 4

    def parameters(self, settings: Generation, stops: list[str]) -> dict[str, Any]:
        # It refuses temperature 0, top-p 1 and top-k 0, and samples as soon as it sees any of them.
        sampling = {
            "temperature": settings.temperature,
            "top_p": settings.top_p if settings.top_p < 1 else None,
            "top_k": min(settings.top_k, 2**31 - 1) or None,
            "seed": settings.seed,
        }
        samples = settings.temperature >= GREEDY_BELOW
        return {
            "max_new_tokens": settings.max_new_tokens,
            "do_sample": samples,
            **{key: value for key, value in sampling.items() if samples and value is not None},
            "repetition_penalty": settings.repetition_penalty,
            "frequency_penalty": settings.frequency_penalty,
            "stop": stops,
            "details": True,
        }

    def read(self, event: dict[str, Any]) -> Piece:
        details = event.get("details") or {}
        written = count_in(details, "generated_tokens") if details else count_in(event, "index")
        usage = Usage(count_in(details, "input_length"), written)
        return self._piece(event["token"], usage, details.get("finish_reason"))


class LightLlmBackend(_GenerateBackend):
    """Its TGI mode takes the native names too, so one request suits both modes."""

    name = "lightllm"
    honours = REMOTE_SETTINGS - {*FORMS} | {"chat_format", "dialect"}
    dialects = ("native", "tgi")
    info_route = "/get_model_name"
    most_stops = 10
    _seen_tgi_mode = False

    def dropped(self, generation: Generation) -> set[str]:
        lacking = {
            "seed": self.entry.dialect == "tgi" or self._seen_tgi_mode,
            "repetition_penalty": generation.repetition_penalty < 1,
            "presence_penalty": generation.presence_penalty < 0,
            "frequency_penalty": generation.frequency_penalty < 0,
        }
        return super().dropped(generation) | {key for key, lacks in lacking.items() if lacks}

    def parameters(self, settings: Generation, stops: list[str]) -> dict[str, Any]:
        # All are sent, as it would fill a gap from the model's generation_config.json.
        samples = settings.temperature >= GREEDY_BELOW
        unseeded = settings.seed is None or "seed" in self.dropped(settings)
        seed = {} if unseeded else {"seed": settings.seed}
        return {
            "max_new_tokens": settings.max_new_tokens,
            "do_sample": samples,
            "temperature": settings.temperature if samples else 1.0,
            "top_p": settings.top_p,
            "top_k": min(settings.top_k, 2**31 - 1) or -1,
            "repetition_penalty": max(1.0, settings.repetition_penalty),
            "presence_penalty": max(0.0, settings.presence_penalty),
            "frequency_penalty": max(0.0, settings.frequency_penalty),
            "ignore_eos": settings.ignore_eos,
            "stop_sequences": stops,
            "return_details": True,
            **seed,
        }

    def read(self, event: dict[str, Any]) -> Piece:
        token, details = event["token"], event.get("details") or {}
        # Native mode never sends it.
        self._seen_tgi_mode |= event.get("generated_text") is not None
        written = count_in(details, "generated_tokens") or count_in(token, "count_output_tokens")
        sent = count_in(token, "prompt_tokens") or count_in(details, "prompt_tokens")
        reason = event.get("finish_reason") or details.get("finish_reason") or "stop"
        return self._piece(token, Usage(sent, written), reason if event.get("finished") else None)
