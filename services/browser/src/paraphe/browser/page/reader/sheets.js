// Reads the rules of the page's style sheets.

// Returns a sheet's style rules, with those of its imports and conditions, and whether all of them could be read.
function styleRules(sheet, found = { rules: [], isWhole: true }) {
  try {
    for (const rule of sheet.cssRules ?? []) {
      if (rule.selectorText) found.rules.push(rule);
      else styleRules(rule.styleSheet ?? rule, found);
    }
  } catch {
    found.isWhole = false; // A sheet from another origin cannot be read.
  }
  return found;
}

// Returns a function that gives what `compute` makes of a sheet's rules, and computes it again only if their number changes.
function rememberingBySheet(compute) {
  const results = new WeakMap();
  return (sheet) => {
    let count = 0;
    try { count = sheet.cssRules.length; } catch { /* A sheet from another origin cannot be read. */ }
    if (results.get(sheet)?.count !== count) results.set(sheet, { count, result: compute(styleRules(sheet)) });
    return results.get(sheet).result;
  };
}
