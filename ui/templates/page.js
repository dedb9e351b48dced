// What Streamlit leaves undone in the browser. It runs once in each tab.
if (!window.abreastReady) {
  window.abreastReady = true;
  const byTestId = (name) => document.querySelector(`[data-testid=${name}]`);

  // Chat follows the answers until the user scrolls up, or opens something further up.
  let end = "", following = false, lastTop = 0;
  const scroller = () => byTestId("stAppScrollToBottomContainer") ?? byTestId("stMain");
  document.addEventListener("scroll", ({target}) => {
    if (target !== scroller()) return;
    const atEnd = target.scrollHeight - target.scrollTop - target.clientHeight < 30;
    following = atEnd || (following && target.scrollTop >= lastTop);
    lastTop = target.scrollTop;
  }, true);
  document.addEventListener("click", ({target}) => {
    if (target.closest("summary, [data-testid=stSelectbox]")) following = false;
  }, true);
  setInterval(() => {
    const page = scroller(), now = document.getElementById("chat-end")?.title ?? "";
    if (!page) return;
    if (now !== end && !now) page.scrollTop = 0;
    following ||= now !== end;
    end = now;
    if (end && following) page.scrollTop = page.scrollHeight;
  }, 200);

  // On a phone, the menu would stay in front of the page that was picked.
  document.addEventListener("click", ({target}) => {
    if (target.closest("[data-testid=stSidebarNavLink]")) {
      setTimeout(() => byTestId("stSidebarCollapseButton")?.querySelector("button")?.click());
    }
  }, true);

  // Text that has not reached the server cannot be kept there, so the browser asks before it goes.
  let typedIn = null;
  document.addEventListener("input", ({target}) => { typedIn = target; }, true);
  document.addEventListener("focusout", ({target}) => {
    if (target === typedIn && !target.closest("[data-testid=stForm]")) typedIn = null;
  }, true);
  document.addEventListener("click", ({target}) => {
    if (target.closest("[data-testid=stFormSubmitButton]")) typedIn = null;
  }, true);
  window.addEventListener("beforeunload", (event) => {
    const unsent = typedIn?.matches("textarea") && typedIn.isConnected && typedIn.value.trim();
    if (unsent || byTestId("stChatInputTextArea")?.value.trim()) event.preventDefault();
  });
}
