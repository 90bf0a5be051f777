// node with_spider.cjs URL OUTPUT
const { createWriteStream } = require("node:fs");
const { Website, pageTitle } = require("@spider-rs/spider-rs");

const [home, output] = process.argv.slice(2);
const file = createWriteStream(output);

new Website(home)
  .withDepth(0) // No limit.
  .build()
  .crawl((error, page) => {
    const row = { url: page.url, status: page.statusCode, title: pageTitle(page) };
    file.write(JSON.stringify(row) + "\n");
  })
  .then(() => file.end(() => process.exit())); // The subscription would keep Node alive.
