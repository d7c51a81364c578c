// The workers that decode nodes. They serve every cloud in turn.

export const DECODERS = Math.min(Math.max(navigator.hardwareConcurrency - 1, 1), 4);
const BROKEN = { problem: "This browser cannot decode its points." };

const waiting = [], idle = Array.from({ length: DECODERS }, started);

function started() {
  const decoder = { worker: new Worker(new URL("decoder.js", import.meta.url), { type: "module" }), isBroken: false, answer: null };
  decoder.worker.onmessage = ({ data }) => decoder.answer(data);
  // One that cannot start says so only once, perhaps before it has any work.
  decoder.worker.onerror = () => {
    decoder.isBroken = true;
    decoder.answer?.(BROKEN);
  };
  return decoder;
}

// Resolves with the node's points, or with its `problem`.
export async function decode(task) {
  const decoder = idle.pop() ?? (await new Promise((resolve) => waiting.push(resolve)));
  const points = decoder.isBroken ? BROKEN : await new Promise((resolve) => {
    decoder.answer = resolve;
    decoder.worker.postMessage(task);
  });
  if (waiting.length) waiting.shift()(decoder);
  else idle.push(decoder);
  return points;
}
