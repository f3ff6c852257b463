/** The page's own addresses. They lie after the `#`, so that any path prefix works. */

export const NAME_PATTERN = String.raw`[A-Za-z0-9][A-Za-z0-9._\-]{0,99}`;
export const HOME = "#/";
export const KEYS = "#/keys";

const ADDRESS = new RegExp(String.raw`^#/(\w+)(?:/(${NAME_PATTERN})(?:/(\w+))?)?(?:\?(.*))?$`);

export function addressOf(collectionName, tab, query = {}) {
  const search = String(new URLSearchParams(query));
  return `#/collections/${collectionName}/${tab}${search && `?${search}`}`;
}

export function readAddress() {
  const [, section, name, tab, search] = ADDRESS.exec(location.hash) ?? [];
  return { section, name, tab, query: new URLSearchParams(search) };
}
