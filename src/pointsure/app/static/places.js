// The pages' addresses. A form's holds what was typed, so that Back and a reload lose nothing.

export const formPlace = (job, values = {}) => `#/new/${job}/${encodeURIComponent(JSON.stringify(values))}`;

export const runPlace = (run) => `#/run/${run.id}`;

export function presentPlace() {
  const [, page, name, typed] = location.hash.split("/");
  try {
    return { page, name, values: JSON.parse(decodeURIComponent(typed ?? "{}")) };
  } catch {
    return { page, name, values: {} };
  }
}
