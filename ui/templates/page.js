// What Streamlit leaves undone in the browser. It runs once in each tab.
if (!window.abreastReady) {
  window.abreastReady = true;
  const byTestId = (name) => document.querySelector(`[data-testid=${name}]`);
  // Not passive, so that the browser scrolls only after the handler has run.
  const on = (name, act) => document.addEventListener(name, act, {capture: true, passive: false});

  // Chat follows the answers from when a conversation is opened or a prompt is sent, until the user
  // scrolls up or opens something.
  let shown = "", following = false, lastTop = 0, lastHeight = 0;
  const main = () => byTestId("stMain");
  const look = ({scrollTop, scrollHeight, clientHeight}) => {
    // A page whose height changes also moves by itself, as when an earlier turn is folded.
    if (scrollTop < lastTop && scrollHeight === lastHeight) following = false;
    if (scrollTop > lastTop && scrollHeight - scrollTop - clientHeight < 30) following = true;
    [lastTop, lastHeight] = [scrollTop, scrollHeight];
  };
  on("scroll", ({target}) => { if (target === main()) look(target); });
  on("wheel", ({target, deltaY}) => {
    if (deltaY < 0 && main()?.contains(target)) following = false;
  });
  on("keydown", ({target, key, shiftKey, isComposing}) => {
    const sent = key === "Enter" && !shiftKey && !isComposing;
    if (sent && target === byTestId("stChatInputTextArea")) following = true;
  });
  on("click", ({target}) => {
    if (target.closest("summary, [data-testid=stSelectbox]")) following = false;
    if (target.closest("[data-testid=stChatInputSubmitButton], .st-key-go-on")) following = true;
  });
  setInterval(() => {
    const page = main(), now = document.getElementById("open-conversation")?.title ?? "";
    if (!page) return;
    look(page);  // A scroll event comes up to a frame late.
    if (now !== shown && !now) page.scrollTop = 0;
    following ||= now !== shown;
    shown = now;
    if (shown && following) page.scrollTop = page.scrollHeight;
    lastTop = page.scrollTop;
  }, 200);

  // On a phone, the menu would stay in front of the page that was picked.
  on("click", ({target}) => {
    if (target.closest("[data-testid=stSidebarNavLink]")) {
      setTimeout(() => byTestId("stSidebarCollapseButton")?.querySelector("button")?.click());
    }
  });

  // Text that has not reached the server cannot be kept there, so the browser asks before it goes.
  let typedIn = null;
  on("input", ({target}) => { typedIn = target; });
  on("focusout", ({target}) => {
    if (target === typedIn && !target.closest("[data-testid=stForm]")) typedIn = null;
  });
  on("click", ({target}) => {
    if (target.closest("[data-testid=stFormSubmitButton]")) typedIn = null;
  });
  window.addEventListener("beforeunload", (event) => {
    const unsent = typedIn?.matches("textarea") && typedIn.isConnected && typedIn.value.trim();
    if (unsent || byTestId("stChatInputTextArea")?.value.trim()) event.preventDefault();
  });
}
