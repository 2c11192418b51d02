// A question for the server: an object, or a file. A refusal becomes an Error with the server's own words.

export async function ask(route, question = {}, isWanted = () => true) {
  const body = question instanceof Blob ? question : JSON.stringify(question);
  const response = await fetch(`api/${route}`, { method: "POST", body }).catch(() => {
    throw new Error("The server does not answer. Is quarterturn play still running?");
  });
  if (response.status === 429 && isWanted()) {
    await new Promise((resolve) => setTimeout(resolve, 1000));
    return ask(route, question, isWanted);
  }
  const answer = await response.json().catch(() => ({ error: "The server failed; its terminal shows why." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}
