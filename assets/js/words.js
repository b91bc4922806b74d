// Numbers, times and names as the page writes them.

export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export const percent = (fraction) => `${Math.round(100 * fraction)}%`;

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const megabytes = (bytes) => `${Math.round(bytes / 1e6).toLocaleString()} MB`;

export const moment = (time) => new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

/** Such as "small left lower zone", of a place or of a finding as a whole. */
export const placeWords = ({ severity, side, zone }) => [severity, side, zone && `${zone} zone`].filter(Boolean).join(" ");

export const joined = (...parts) => parts.filter(Boolean).join(" · ");
