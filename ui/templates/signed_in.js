// Each tab notes in the browser's storage which sign-in it belongs to, and the sign-in form notes
// that there is none. A tab whose sign-in has ended so learns of it at once, even while it is idle.
if (!window.abreastWatches) {
  window.abreastWatches = true;
  const key = "$key", signIn = "$sign_in";
  const leave = () => {
    document.body.replaceChildren();  // Nothing is to show, or to hold the reload up.
    location.reload();
  };
  const leaveIfEnded = () => { if (localStorage[key] !== signIn) leave(); };
  localStorage[key] = signIn;
  delete sessionStorage.abreastReloaded;  // Being signed in shows that the last reload was no loop.
  window.addEventListener("storage", leaveIfEnded);
  window.addEventListener("pageshow", leaveIfEnded);  // Back may bring the page out of memory.

  // A tab that has lost its connection and its ticket would only say "401", for ever.
  setInterval(async () => {
    if (document.querySelector("[data-test-connection-state=CONNECTED]")) return;
    const answer = await fetch("_stcore/host-config").catch(() => null);
    if (answer?.status === 401) leave();
  }, 2000);
}
