// Runs one promptfoo assertion as an evalgit check. `evalgit case import` wrote this file.
// The first argument is the assertion. Further ones only tell evalgit which files it reads.
const { readFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");
const { isDeepStrictEqual } = require("node:util");

const assertion = JSON.parse(process.argv[2]);
const trial = JSON.parse(readFileSync(0, "utf8"));
const type = assertion.type.replace(/^not-/, "");
const negated = type !== assertion.type;

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

// What promptfoo's provider would have returned.
function firstOutput() {
  const calls = (trial.trajectory ?? []).map((call) => ({
    type: "function",
    function: { name: call.tool, arguments: JSON.stringify(call.input) },
  }));
  if (assertion.tools && calls.length) {
    return trial.response ? { content: trial.response, tool_calls: calls } : calls;
  }
  return assertion.parse ? (parsed(trial.response) ?? trial.response) : trial.response;
}

// A single line gives the value of its last statement.
function compile(code) {
  const make = (body) => new Function("output", "context", body);
  if (code.includes("\n")) return make(code);
  const line = code.replace(/[;\s]+$/, "");
  const ends = /^\s*(const|let|var)\s/.test(line) ? [...line.matchAll(/;/g)] : [];
  for (const { index } of ends.reverse()) {
    try {
      return make(`${line.slice(0, index)}; return ${line.slice(index + 1)}`);
    } catch {
      continue; // That semicolon is inside something.
    }
  }
  return make(`return ${line}`);
}

async function load(code) {
  if (!code.startsWith("file://")) return compile(code);
  const [path, name] = code.slice("file://".length).split(":");
  const module = await import(pathToFileURL(path));
  const found = name
    ? (module[name] ?? module.default?.[name])
    : (module.default?.default ?? module.default);
  if (typeof found !== "function") throw new Error(`${code} exports no such function`);
  return found;
}

// Import admits only the keywords that are checked here.
function fits(value, schema) {
  const kind = value === null ? "null" : Array.isArray(value) ? "array" : typeof value;
  const isType = (name) => name === kind || (name === "integer" && Number.isInteger(value));
  if (schema.type && ![schema.type].flat().some(isType)) return false;
  if (schema.enum && !schema.enum.some((each) => isDeepStrictEqual(each, value))) return false;
  if (kind === "array") return value.every((item) => fits(item, schema.items ?? {}));
  if (kind !== "object") return true;
  const known = schema.properties ?? {};
  const isFit = ([key, item]) =>
    Object.hasOwn(known, key) ? fits(item, known[key]) : schema.additionalProperties !== false;
  const isGiven = (key) => Object.hasOwn(value, key);
  return (schema.required ?? []).every(isGiven) && Object.entries(value).every(isFit);
}

function areValidCalls(output, schemas) {
  const calls = output.tool_calls ?? output;
  const isValid = ({ function: { name, arguments: given } }) =>
    Object.hasOwn(schemas, name) && fits(JSON.parse(given), schemas[name]);
  return Array.isArray(calls) && calls.length > 0 && calls.every(isValid);
}

function holds(output, value) {
  const text = typeof output === "string" ? output : JSON.stringify(output);
  if (type === "is-valid-openai-tools-call") return areValidCalls(output, value);
  if (type === "is-json") return parsed(text) !== undefined && fits(parsed(text), value ?? {});
  if (type === "regex") return new RegExp(value).test(text);
  if (type === "starts-with") return text.startsWith(value);
  if (type === "equals") {
    return typeof value === "string" ? value === text : isDeepStrictEqual(value, parsed(text));
  }
  const fold = (each) => (type.startsWith("i") ? each.toLowerCase() : each);
  const isThere = (each) => fold(text).includes(fold(each));
  return type.endsWith("-any") ? value.some(isThere) : [value].flat().every(isThere);
}

function verdict(result) {
  const { threshold } = assertion;
  if (typeof result === "boolean") return result !== negated;
  if (typeof result === "number") return threshold === undefined ? result > 0 : result >= threshold;
  return result?.pass === true;
}

async function main() {
  const context = { vars: trial.vars, prompt: trial.prompt, config: assertion.config };
  const transforms = await Promise.all((assertion.transforms ?? []).map(load));
  const code = type === "javascript" ? await load(assertion.value.trimEnd()) : null;
  try {
    let output = firstOutput();
    for (const transform of transforms) {
      output = await transform(output, context);
      if (output === undefined || output === null) throw new Error("a transform gave no value");
    }
    const result = code ? await code(output, context) : holds(output, assertion.value);
    if (verdict(result)) return 0;
    console.log(result?.reason ?? `${assertion.type} gave ${result} for ${JSON.stringify(output)}`);
  } catch (error) {
    console.log(String(error)); // To promptfoo, code that throws on an answer fails it.
  }
  return 1;
}

process.exitCode = 2; // Stays if the code never settles.
main().then(
  (status) => (process.exitCode = status),
  (error) => console.error(String(error)),
);
