// The page works without this. With it, a double click cannot spend the link on an answer that is never seen.
let sentAt = -Infinity;
addEventListener("submit", (event) => {
  if (event.timeStamp - sentAt < 20000) event.preventDefault();
  else sentAt = event.timeStamp;
});
