// "Today" begins at the reader's midnight. The server learns their zone from a cookie.
import "../shell/filters.js";

const offset = -new Date(new Date().setHours(0, 0, 0, 0)).getTimezoneOffset();

if (offset !== Number(document.getElementById("agents").dataset.offset)) {
  document.cookie = `toolhub_offset=${offset}; path=/; max-age=31536000; samesite=lax`;
  document.querySelector("#agents form").requestSubmit(); // a filter draws the regions again
}
