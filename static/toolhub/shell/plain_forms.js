// A form that the browser posts by itself, as at login and in /admin/, is sent once however often it is pressed.
// The wait ends by itself, since the answer may be a download, which leaves the page as it is.
const WAIT_MS = 5000;
const sentAt = new WeakMap();

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post") return;
  if (event.timeStamp - sentAt.get(form) < WAIT_MS) event.preventDefault();
  else sentAt.set(form, event.timeStamp);
});
