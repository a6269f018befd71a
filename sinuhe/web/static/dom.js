// Text enters the page only as text nodes and attribute values, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export const inLanguage = ({ code, direction }) => ({ lang: code.replaceAll("_", "-"), dir: direction });

export const percent = (share) => `${Math.round(100 * share)}%`;

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  if (error?.status === 403 && error.message.includes("API key")) byId("key-form").hidden = false;
}

export function announce(text) {
  byId("status").textContent = text;
}
