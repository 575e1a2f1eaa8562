#include "base/memory.h"
#include "monitor/page/page.h"

static const char *const rules[] = {
    /* Colours. A run's is --c, and the page follows the reader's light or dark scheme. */
    ":root{color-scheme:light dark;--page:#f6f7f9;--card:#fff;--ink:#171b24;--soft:#5c6575;"
    "--line:#e4e7ec;--band:#eaeef4;--half-band:#f5f7fa;--bar:#cfd6e2;--bad:#c62f3e;--warn:#a86200;"
    "--good:#147a4b}",
    "@media(prefers-color-scheme:dark){:root{--page:#0f1218;--card:#181c25;--ink:#e9ecf2;"
    "--soft:#98a2b3;--line:#2a303c;--band:#262d3a;--half-band:#1e232e;--bar:#414b5e;--bad:#ff7b86;"
    "--warn:#f0b04f;--good:#52cf92}}",
    ".r0{--c:#3574e8}.r1{--c:#12a08b}.r2{--c:#ec7f1a}.r3{--c:#b04fd6}.r4{--c:#d9457f}"
    ".r5{--c:#7d9a1e}.r6{--c:#23a6d5}.r7{--c:#9a7351}",
    ".bad{--tone:var(--bad)}.warn{--tone:var(--warn)}.good{--tone:var(--good)}",

    /* The frame */
    "*{box-sizing:border-box;margin:0}",
    "body{background:var(--page);color:var(--ink);font:15px/1.55 Inter,system-ui,-apple-system,"
    "'Segoe UI',Roboto,'Liberation Sans',sans-serif;font-variant-numeric:tabular-nums;"
    "overflow-wrap:anywhere}",
    "main{max-width:1160px;margin:auto;padding:40px 24px 48px;display:grid;gap:16px;"
    "grid-template-columns:minmax(0,1fr)}",
    "header{display:flex;flex-wrap:wrap;gap:8px 24px;align-items:end;"
    "justify-content:space-between;margin-bottom:6px}",
    "h1{font-size:28px;line-height:1.2;font-weight:650;letter-spacing:-.02em}",
    "h2{font-size:17px;font-weight:620;letter-spacing:-.01em}",
    ".eyebrow{color:var(--soft);font-size:13px;font-weight:550;margin-bottom:4px}",
    ".note{color:var(--soft);font-size:13.5px;max-width:125ch}",
    ".card{background:var(--card);border:1px solid var(--line);border-radius:12px;"
    "padding:20px 24px;min-width:0}",
    ".status{color:var(--tone);border:1px solid;border-radius:99px;padding:4px 14px;"
    "font-size:14px;font-weight:600}",
    ".run{white-space:nowrap;font-weight:600}",
    ".run:before{content:'';display:inline-block;width:9px;height:9px;border-radius:50%;"
    "background:var(--c);margin-right:7px}",

    /* Runs and findings */
    ".runs{display:grid;gap:16px;grid-template-columns:repeat(auto-fit,minmax(260px,1fr))}",
    ".runs .card{padding-block:16px;overflow:hidden}",
    "dl{display:flex;flex-wrap:wrap;gap:4px 16px;margin-top:8px}dl div{flex:1 1 auto}",
    "dt{color:var(--soft);font-size:12.5px}dd{font-size:18px;font-weight:600;white-space:nowrap}",
    ".findings{list-style:none;padding:0;margin-top:4px}",
    ".findings li{display:grid;grid-template-columns:190px 1fr;gap:2px 20px;padding:14px 0;"
    "border-top:1px solid var(--line)}",
    ".findings li:first-child{border:0}.findings li:last-child{padding-bottom:0}",
    ".findings b{display:block;color:var(--tone);font-weight:620}",
    ".also{color:var(--soft);font-size:13px;margin-top:6px}.also code{color:var(--ink)}",
    ".also span{display:inline-block;background:var(--half-band);border:1px solid var(--line);"
    "border-radius:6px;padding:0 7px;margin:2px 0 0 2px}",
    "code,tbody th{font:500 12.5px/1.3 ui-monospace,Menlo,Consolas,'DejaVu Sans Mono',monospace}",
    ".findings .run{font-size:13px;font-weight:500;color:var(--soft)}",

    /* Charts */
    ".charts{display:grid;gap:16px;grid-template-columns:repeat(auto-fit,minmax(min(100%,420px),"
    "1fr))}",
    ".head{display:flex;flex-wrap:wrap;gap:4px 16px;align-items:baseline;margin-bottom:6px}",
    ".head h2{margin-right:auto}.head span{font-size:13px;font-weight:500;color:var(--soft)}",
    "svg{display:block;width:100%;overflow:visible}svg text{fill:var(--soft);font-size:11.5px}",
    ".grid{stroke:var(--line);fill:none}.end{text-anchor:end}.mid{text-anchor:middle}",
    ".curve{fill:none;stroke:var(--c);stroke-width:var(--width,1.8);stroke-linejoin:round;"
    "stroke-linecap:round}",
    ".spread{fill:var(--c);opacity:calc(.16/var(--runs))}.skip{stroke:var(--c);stroke-width:1.6}",
    ".nan{stroke:var(--bad);stroke-width:1.6}.head .key{color:var(--bad)}",

    /* Ranges */
    "table{width:100%;min-width:900px;border-collapse:collapse;table-layout:fixed;"
    "margin-top:14px}",
    "thead th{position:sticky;top:0;z-index:1;background:var(--card);text-align:left;"
    "vertical-align:top;font-size:13px;font-weight:600;padding:8px 0 4px}",
    "thead th+th,td{padding-left:20px}",
    "tbody tr{border-top:1px solid var(--line)}td{padding-top:0;padding-bottom:0}",
    "tbody th{text-align:left;padding:4px 0}",
    "tbody th small{display:block;color:var(--soft);font:400 11.5px/1.3 Inter,system-ui,"
    "sans-serif}",
    "tbody th.bad,tbody th.warn{color:var(--tone);font-weight:700}",
    ".plot{background:linear-gradient(90deg,#0000 var(--least),var(--half-band) 0 var(--normal),"
    "var(--band) 0 var(--most),#0000 0) content-box}",
    "td svg{height:44px}td svg *{vector-effect:non-scaling-stroke}",
    ".hist{fill:var(--c);fill-opacity:calc(.08 + "
    ".12/var(--runs));stroke:var(--c);stroke-width:1.3;stroke-linejoin:round}",
    ".peak{stroke:var(--c);stroke-width:2}",
    ".format,.subnormal{fill:var(--bar)}.subnormal{opacity:.4}",
    "svg .name{fill:var(--ink);font-size:10px;font-weight:550}",
    ".lost{font-size:12px;line-height:1.35;color:var(--soft);padding-block:4px}",
    ".lost .run{display:block;font-weight:400}.lost .run:before{width:6px;height:6px}",
    "@media(max-width:1000px){.wide{overflow-x:auto}}",
    "@media(max-width:640px){main{padding:24px 12px}.card{padding:16px}"
    ".findings li{grid-template-columns:1fr}}",
    "@media print{body{background:none}tr,.charts{break-inside:avoid}}",
};

void put_style(page *self)
{
    PUT(self, "<style>\n");
    for (int32_t i = 0; i < COUNT_OF(rules); i++)
        PUT(self, "%s\n", rules[i]);
    PUT(self, "</style>\n");
}
