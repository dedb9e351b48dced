// What Streamlit leaves undone in the browser. It runs once in each tab.
if (!window.abreastReady) {
  window.abreastReady = true;
  const byTestId = (name) => document.querySelector(`[data-testid=${name}]`);
  const BUTTON = "[data-testid=stButton] button, [data-testid=stDownloadButton] button";
  // Not passive, so that the browser scrolls only after the handler has run.
  const on = (name, act) => document.addEventListener(name, act, {capture: true, passive: false});

  // Chat follows the answers from when a conversation is opened or a prompt is sent, until the user
  // scrolls up or opens something.
  let shown = "", following = false, lastTop = 0, lastLayout = "";
  const main = () => byTestId("stMain");
  const look = ({scrollTop, scrollHeight, clientHeight}) => {
    // A page also moves by itself when an earlier turn is folded. Its height may not show that, as
    // the new turn can be just as high.
    const newestTurn = [...document.querySelectorAll("[class*=st-key-turn-]")].at(-1);
    const layout = `${scrollHeight} ${newestTurn?.className}`;
    if (scrollTop < lastTop && layout === lastLayout) following = false;
    if (scrollTop > lastTop && scrollHeight - scrollTop - clientHeight < 30) following = true;
    [lastTop, lastLayout] = [scrollTop, layout];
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

  // Choose scrolls to a run's progress and then to its verdict, once each, unless the user types.
  let broughtIntoView = "";
  setInterval(() => {
    const mark = document.getElementById("bring-into-view");
    if (!mark || mark.title === broughtIntoView) return;
    broughtIntoView = mark.title;
    if (!document.activeElement?.matches("input, textarea")) {
      mark.closest(".st-key-outcome").scrollIntoView();
    }
  }, 200);

  // On a phone, the menu would stay in front of the page that was picked.
  on("click", ({target}) => {
    if (target.closest("[data-testid=stSidebarNavLink]")) {
      setTimeout(() => byTestId("stSidebarCollapseButton")?.querySelector("button")?.click());
    }
  });

  // A box sends its text when the focus leaves it. Escape would close its popover before that.
  on("keydown", ({target, key, isComposing}) => {
    const isBox = target.matches("input:not([role=combobox]), textarea");
    if (key === "Escape" && !isComposing && isBox && target.closest("[data-testid=stPopoverBody]")) {
      target.blur();
    }
  });

  // In a row of boxes and a button, Enter presses the button. The box sends its text first.
  on("keydown", ({target, key, isComposing}) => {
    const button = target.closest("[class*=st-key-one-line-]")?.querySelector(BUTTON);
    if (key === "Enter" && !isComposing && target.matches("input") && button) {
      setTimeout(() => button.click());
    }
  });

  // Pressing a button sends what was typed, and the page may be redrawn before the mouse is let go.
  // The click counts although the button has moved or has been replaced meanwhile.
  let pressed = null;
  const keyOf = (button) => button.closest(".stElementContainer").className.match(/st-key-\S+/)?.[0];
  on("pointerdown", ({target, clientX, clientY, button: which}) => {
    const button = which === 0 && target.closest(BUTTON);
    pressed = button && {button, key: keyOf(button), clientX, clientY};
  });
  on("pointerup", ({target, clientX, clientY}) => {
    const was = pressed;
    pressed = null;
    if (!was || was.button.contains(target) && was.button.isConnected) return;
    if (Math.hypot(clientX - was.clientX, clientY - was.clientY) > 5) return;  // It was dragged off.
    const again = was.key && document.querySelector(`.${was.key} button`);
    (was.button.isConnected ? was.button : again)?.click();
  });

  // Text that has not reached the server cannot be kept there, so the browser asks before it goes.
  let typedIn = null;
  on("input", ({target}) => { typedIn = target; });
  on("focusout", ({target}) => { if (target === typedIn) typedIn = null; });
  window.addEventListener("beforeunload", (event) => {
    const unsent = typedIn?.matches("textarea") && typedIn.isConnected && typedIn.value.trim();
    if (unsent || byTestId("stChatInputTextArea")?.value.trim()) event.preventDefault();
  });
}
