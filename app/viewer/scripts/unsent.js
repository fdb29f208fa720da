// Keeps the edits that the server does not have yet in the browser, so that they outlast the page.
//
// A key names the video's content too, since another workspace may be served at the same address.

const PREFIX = "lap-unsent";
const THIS_PAGE = Math.random().toString(36).slice(2);

const ofOtherPages = () => Object.keys(localStorage).filter((key) => key.startsWith(`${PREFIX}/`) && !key.endsWith(`/${THIS_PAGE}`));

/** Null says that everything has been sent. */
export function keepUnsent(videoId, contentKey, unsent) {
  const key = [PREFIX, videoId, contentKey, THIS_PAGE].join("/");
  if (unsent) localStorage.setItem(key, JSON.stringify(unsent));
  else localStorage.removeItem(key);
}

export const videosWithUnsent = () => new Set(ofOtherPages().map((key) => Number(key.split("/")[1])));

export function takeUnsent(videoId, contentKey) {
  const keys = ofOtherPages().filter((key) => key.startsWith(`${PREFIX}/${videoId}/${contentKey}/`));
  const unsent = keys.map((key) => JSON.parse(localStorage.getItem(key)));
  for (const key of keys) localStorage.removeItem(key);
  return unsent;
}
