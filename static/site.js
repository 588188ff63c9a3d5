// Copy buttons, search, filters, and sign-offs that have expired since the build. Every page works without this script.
"use strict";

(() => {
  const root = new URL("..", document.currentScript.src);
  const RESULTS_AT_ONCE = 50;
  const VALUES_OFFERED = 500;

  // Text only ever enters the page as text nodes.
  function element(tag, properties, ...children) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  }

  function addCopyButton(command) {
    const code = command.querySelector("code");
    const button = element("button", { type: "button", ariaLive: "polite" }, "Copy");
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(code.textContent);
        button.textContent = "Copied";
      } catch {
        // The clipboard is closed to pages served over plain HTTP.
        getSelection().selectAllChildren(code);
        button.textContent = "Selected";
      }
      setTimeout(() => (button.textContent = "Copy"), 2000);
    });
    command.append(button);
  }

  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").replace(/[‘’ʼ]/g, "'").replace(/[“”„]/g, '"').replace(/\s+/g, " ").toLowerCase();
  const counted = (number) => number.toLocaleString("en");

  // A sign-off holds through its last day, in UTC. The page may be read long after it was built.
  const hasPassed = (day) => Boolean(day) && new Date().toISOString().slice(0, 10) > day;

  function showExpired(chip) {
    for (const shown of [chip, chip.closest(".verdict")]) shown?.setAttribute("class", `${shown.classList[0]} stale`);
    chip.textContent = "expired";
  }

  function loadClaims(address) {
    const claimOf = ([id, sentence, verdict, values, words, classes, expires, reasons, remarks, flags, isUncounted]) => {
      const listed = hasPassed(expires) ? "stale" : verdict;
      const shown = [listed, listed.replace("_", " "), ...reasons, ...remarks, ...Object.values({ ...values, status: [] }).flat()];
      const text = folded([id, sentence, words, ...shown].join(" "));
      return { id, sentence, verdict, values: { ...values, state: [listed] }, text, classes, expires, reasons, remarks, flags, isUncounted };
    };
    return new Promise((resolve, reject) => {
      const onload = () => resolve(window.evidenceIndex.map(claimOf));
      document.head.append(element("script", { src: address, onload, onerror: reject }));
    });
  }

  // `filters` has the chosen values of each. Its counts say what choosing a value would give, so they leave it out.
  function search(claims, q, filters) {
    const words = [...folded(q).matchAll(/"([^"]*)"?|\S+/g)].map(([word, phrase]) => phrase ?? word);
    const counts = new Map([...filters.keys()].map((name) => [name, new Map()]));
    const active = [...filters].filter(([, chosen]) => chosen.length);
    const found = [];
    for (const claim of claims) {
      if (!words.every((word) => claim.text.includes(word))) continue;
      const missed = active.filter(([name, chosen]) => !claim.values[name]?.some((value) => chosen.includes(value)));
      // A component's claim that no guarantee rests on is found only by words, or by choosing its component.
      if (claim.isUncounted && !words.length && !filters.get("component")?.length) missed.push(["component"]);
      for (const [name, count] of counts) {
        if (missed.some(([other]) => other !== name)) continue;
        for (const value of claim.values[name] ?? []) count.set(value, (count.get(value) ?? 0) + 1);
      }
      if (missed.length) continue;
      if (claim.id === q) found.unshift(claim);
      else found.push(claim);
    }
    return { found, counts };
  }

  function row(claim) {
    const href = new URL(`claims/${claim.id.split("/").map(encodeURIComponent).join("/")}/index.html`, root);
    const sentence = claim.sentence.length > 300 ? `${claim.sentence.slice(0, 299)}…` : claim.sentence;
    const flagged = (texts, className) => texts.flatMap((text) => [" ", element("span", { className }, text)]);
    const flags = [
      ...flagged(claim.reasons, `flag remark ${claim.classes}`),
      ...flagged(claim.remarks, "flag remark"),
      ...flagged(claim.flags, "flag"),
    ];
    const chip = element("span", { className: `state ${claim.classes}` }, claim.verdict.replace("_", " "));
    if (hasPassed(claim.expires)) showExpired(chip);
    const link = element("a", { href, dir: "auto" }, sentence);
    return element("li", {}, chip, element("div", {}, link, " ", element("code", {}, claim.id), ...flags));
  }

  // A browser returns to a page's scroll position on Back, but not to the link that had the keyboard's focus.
  const linksTo = (href) => [...document.querySelectorAll("a")].filter((link) => link.href === href);

  function rememberFocus(event) {
    const link = event.target.closest("a[href]");
    if (link) history.replaceState({ ...history.state, focus: [link.href, linksTo(link.href).indexOf(link)] }, "");
  }

  function restoreFocus() {
    const [href, index] = history.state?.focus ?? [];
    const link = linksTo(href)[index];
    const fold = link?.closest("details");
    if (fold) fold.open = true;
    link?.focus({ preventScroll: true });
  }

  // Each element that holds counts has a template for each day on which a sign-off expires, earliest first.
  function recount() {
    const passed = [...document.querySelectorAll("template[data-after]")].filter((one) => hasPassed(one.dataset.after));
    for (const [element, latest] of new Map(passed.map((one) => [one.parentElement, one]))) {
      const before = element.textContent;
      element.replaceChildren(latest.content);
      if (element.matches("h1")) document.title = document.title.replace(before, element.textContent);
    }
  }

  // For browsers whose style sheets cannot unfold a `details` element.
  function unfoldForPrinting() {
    const closed = document.querySelectorAll("details:not([open])");
    for (const fold of closed) fold.open = true;
    addEventListener("afterprint", () => closed.forEach((fold) => (fold.open = false)), { once: true });
  }

  function startFinder(form) {
    const input = form.elements.q;
    const selects = [...form.querySelectorAll("select")];
    const boxes = [...form.querySelectorAll("[name=state]")];
    const tally = form.querySelector("[role=status]");
    const clear = form.querySelector("[type=reset]");
    const listed = document.getElementById("listed");
    const results = document.getElementById("found");
    let loading;

    // An address may give a filter several values, which then share one option.
    const valuesOf = (option) => option.split("\n").filter(Boolean);
    const chosen = () =>
      new Map([
        ["state", boxes.filter((box) => box.checked).map((box) => box.value)],
        ...selects.map((select) => [select.name, valuesOf(select.value)]),
      ]);

    function query() {
      const pairs = [...chosen()].flatMap(([name, values]) => values.map((value) => [name, value]));
      return String(new URLSearchParams([["q", input.value.trim()], ...pairs].filter(([, value]) => value)));
    }

    function readAddress() {
      const given = new URLSearchParams(location.search);
      input.value = given.get("q") ?? "";
      for (const box of boxes) {
        box.checked = given.getAll("state").includes(box.value);
        if (box.checked) box.parentElement.hidden = false;
      }
      for (const select of selects) {
        const value = given.getAll(select.name).join("\n");
        if (![...select.options].some((option) => option.value === value)) select.add(new Option(value, value));
        select.value = value;
        if (value) select.hidden = false;
      }
    }

    function showCounts(counts) {
      for (const box of boxes) {
        const number = counts.get("state").get(box.value) ?? 0;
        box.parentElement.querySelector(".count").textContent = counted(number);
        if (number && box.parentElement.hidden) box.parentElement.hidden = false;
      }
      for (const select of selects) {
        for (const option of [...select.options].slice(1)) {
          const count = (value) => `${value} (${counted(counts.get(select.name).get(value) ?? 0)})`;
          option.text = valuesOf(option.value).map(count).join(" or ");
        }
      }
    }

    // The page itself carries only the commonest values.
    function offerAllValues(claims) {
      for (const select of selects) {
        const offered = new Set([...select.options].map((option) => option.value));
        const others = new Set(claims.flatMap((claim) => claim.values[select.name] ?? []).filter((v) => !offered.has(v)));
        select.append(...[...others].sort().slice(0, VALUES_OFFERED).map((value) => new Option(value, value)));
      }
      return claims;
    }

    function showRows(found, length) {
      const list = element("ul", { className: "rows" });
      const more = element("button", { type: "button" }, "Show more");
      const extend = (by) => {
        const rows = found.slice(list.children.length, list.children.length + by).map(row);
        list.append(...rows);
        more.hidden = list.children.length >= found.length;
        return rows[0];
      };
      more.addEventListener("click", () => {
        extend(RESULTS_AT_ONCE).querySelector("a").focus();
        rememberPlace();
      });
      extend(length);
      results.replaceChildren(...(found.length ? [list, more] : []));
    }

    // A browser restores its scroll position before these rows exist, so Back would lose the place.
    function rememberPlace() {
      history.replaceState({ ...history.state, rows: results.querySelectorAll("li").length, scrollY }, "");
    }

    async function update(length = RESULTS_AT_ONCE) {
      let claims;
      try {
        claims = await (loading ??= loadClaims(form.dataset.index).then(offerAllValues));
      } catch {
        loading = undefined;
        tally.textContent = "The search index could not be loaded, so the list below is not filtered.";
        return;
      }
      const { found, counts } = search(claims, input.value.trim(), chosen());
      const address = Object.assign(new URL(location.href), { search: query() });
      if (address.href !== location.href) history.replaceState(null, "", address);
      const filtering = Boolean(address.search);
      showCounts(counts);
      showRows(filtering ? found : [], length);
      listed.hidden = filtering;
      results.hidden = clear.hidden = !filtering;
      const matching = found.length ? `${counted(found.length)} of ${counted(claims.length)} claims` : "No claim matches.";
      tally.textContent = filtering ? matching : "";
    }

    function moveWithArrows(event) {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      const stops = [input, ...(results.hidden ? listed : results).querySelectorAll(".rows a")];
      const at = stops.indexOf(event.target);
      if (at < 0 || !stops[at + step]) return;
      event.preventDefault();
      stops[at + step].focus();
    }

    async function openFiltered() {
      const place = history.state;
      await update(place?.rows || RESULTS_AT_ONCE);
      if (place) scrollTo(0, place.scrollY);
      else if (results.getBoundingClientRect().top > innerHeight / 2) form.scrollIntoView();
      restoreFocus();
    }

    form.addEventListener("input", () => update());
    form.addEventListener("focusin", () => loading || update());
    form.addEventListener("reset", () => {
      input.focus();
      setTimeout(update);
    });
    form.addEventListener("submit", async (event) => {
      event.preventDefault();
      await update();
      results.querySelector("a")?.focus();
    });
    document.addEventListener("click", rememberPlace);
    document.addEventListener("scrollend", rememberPlace);
    document.addEventListener("keydown", moveWithArrows);

    form.hidden = false;
    // The filters do what these links do without a script.
    document.getElementById("tabs")?.remove();
    readAddress();
    if (query()) openFiltered();
    else if (expired.length) update();
    if (location.hash === "#search") input.focus();
  }

  const form = document.getElementById("finder");
  const expired = [...document.querySelectorAll("[data-expires]")].filter((dated) => hasPassed(dated.dataset.expires));
  if (form) startFinder(form);
  recount();
  for (const dated of expired) {
    if (dated.matches(".state")) showExpired(dated);
    else if (dated.dataset.then) dated.textContent = dated.dataset.then;
    else dated.hidden = false;
  }
  document.querySelectorAll(".command").forEach(addCopyButton);
  document.addEventListener("click", rememberFocus);
  for (const event of ["pageshow", "popstate"]) addEventListener(event, restoreFocus);
  addEventListener("beforeprint", unfoldForPrinting);
  if (root.protocol.startsWith("http")) {
    for (const place of document.querySelectorAll(".command var")) place.textContent = root.href.slice(0, -1);
  }
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.target.matches("input[type=search], select")) return;
    event.preventDefault();
    if (form) form.elements.q.focus();
    else location.href = new URL("lists/claims.html#search", root);
  });
})();
