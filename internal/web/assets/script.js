// Every page works without this. It adds the reader's zone, the Copy buttons, and a guard against double clicks.
const page = document.documentElement;
const zone = "webhooks_zone=" + Intl.DateTimeFormat().resolvedOptions().timeZone;
const told = () => document.cookie.split("; ").includes(zone);
if ("answer" in page.dataset) {
  history.replaceState(null, "", location.href); // so that a reload does not send the form again
} else if (!told()) {
  document.cookie = zone + "; Path=/; Max-Age=31536000; " + (top === self ? "SameSite=Lax" : "SameSite=None; Secure; Partitioned");
  if (told() && zone !== "webhooks_zone=" + page.dataset.zone) location.reload();
}
let sentAt = -Infinity; // a second submit would take the place of the first's answer, which may show a secret once
addEventListener("submit", (event) => (event.timeStamp - sentAt < 10_000 ? event.preventDefault() : (sentAt = event.timeStamp)));
addEventListener("pageshow", () => (sentAt = -Infinity));
if (navigator.clipboard) page.classList.add("can-copy");
addEventListener("click", async ({ target }) => {
  if (!target.dataset?.copy) return;
  await navigator.clipboard.writeText(document.getElementById(target.dataset.copy).textContent);
  target.textContent = "Copied";
});
