"""The look that all pages share."""

from pathlib import Path

import streamlit as st

_BARS = (
    '<rect y="6" width="26" height="8" rx="3" fill="#0072B2"/>'
    '<rect y="18" width="18" height="8" rx="3" fill="#E69F00"/>'
)
_NAME = '<text x="33" y="24" font-family="sans-serif" font-size="22" fill="#2F8FCB">Abreast</text>'
_SVG = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} 32" width="{0}" height="32">{1}</svg>'
)
# Streamlit's running sign is hidden: its Stop would not stop a model, and its animation takes
# CPU from the models being timed.
_CSS = """<style>
[data-testid=stStatusWidget] {display: none}
[data-testid=stMainBlockContainer] {padding-top: 4.5rem}
[data-testid=stProgress] * {transition: none !important}
.st-key-language-switch {position: fixed; top: .7rem; right: 3.5rem; z-index: 999991; width: auto}
/* The sign of a slow action, in view however far the page is scrolled. */
[data-testid=stMainBlockContainer] > * > .stElementContainer:has(> .stSpinner) {
  position: fixed; inset: 4rem 0 auto; z-index: 999992; margin: auto; width: fit-content;
  max-width: 90vw; padding: .6rem 1rem; border-radius: .5rem; background: #0072B2;
  animation: 1.5s step-end hidden-at-first;
  & * {color: white}
}
@keyframes hidden-at-first {from {opacity: 0}}
/* A long cell among a file's first rows stays on one line. */
.st-key-first-rows p {
  white-space: nowrap; max-width: min(28rem, 60vw); overflow: hidden; text-overflow: ellipsis
}
.st-key-review-lines {max-height: 28vh; overflow-y: auto}
.st-key-review-lines > * {flex-shrink: 0}
.st-key-yaml-text textarea {font-family: monospace; font-size: .85rem; white-space: pre}
[class*=st-key-line-] {border-top: 1px solid #8884; padding-top: .5rem; overflow-wrap: anywhere}
@media (width > 640px) {[class*=st-key-grid-cell-] > :first-child {display: none}}
@media (width > 640px) {:has(> [class*=st-key-only-phone-]) {display: none}}
@media (width <= 640px) {
  [role=tablist] {flex-wrap: wrap; row-gap: 0}
  .st-key-grid-headings, :has(> [class*=st-key-unless-phone-]) {display: none}
  /* The logo loses its name, or the header's buttons would not fit. */
  [data-testid=stHeaderLogo] {width: 28px; object-fit: cover; object-position: left}
}
[class*=st-key-setting-] {gap: .3rem; margin-bottom: .8rem}
[data-testid=stBottomBlockContainer]:has(.st-key-review, .st-key-notice) {padding-bottom: 1rem}
.st-key-waiting {max-height: 20vh; overflow-y: auto}
.st-key-waiting button {min-height: 1.5rem}
.stElementContainer:has(#open-conversation, #bring-into-view) {display: none}
.st-key-outcome:has(#bring-into-view) {min-height: 80vh; scroll-margin-top: 4.5rem}
.st-key-use-this {border-top: 1px solid #8884; padding-top: 1rem}
/* White on the dark theme's own blue has too little contrast. */
button[kind^=primary]:enabled, [data-tag] {background: #0072B2; border-color: #0072B2}
button[kind^=primary]:enabled:hover {background: #005A8C}
body:has([data-testid=stSidebar]:not([data-collapsed=true])) .st-key-language-switch {display: none}
</style>"""
_SCRIPT = (Path(__file__).with_name("templates") / "page.js").read_text("utf-8")


def dress_page() -> None:
    st.set_page_config(page_title="Abreast", page_icon=_SVG.format(28, _BARS), layout="wide")
    st.logo(_SVG.format(124, _BARS + _NAME), size="large")
    st.html(_CSS)


def add_script() -> None:
    st.html(f"<script>{_SCRIPT}</script>", unsafe_allow_javascript=True)
