// Numbers and names, as people write them.

export const titleOf = (name) => name.replaceAll("_", " ").replace(/^.|(?<= )\w(?=\w\w)/g, (x) => x.toUpperCase());

export const counted = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const listed = (names) => new Intl.ListFormat("en-GB").format(names);

export const signed = (value, digits = 2) => `${value < -0.005 ? "−" : "+"}${Math.abs(value).toFixed(digits)}`;
