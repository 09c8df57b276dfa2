// The tab stays on the page that is being checked: where a script or a refresh leads is checked in its own turn.
window.navigation?.addEventListener("navigate", (event) => {
  if (window === top && !event.destination.sameDocument) event.preventDefault();
});
