<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>{{origin}}/</loc></url>
  <url><loc>{{origin}}/catalog/</loc></url>
  <url><loc>{{origin}}/catalog/starfish.html</loc></url>
  <url><loc>{{origin}}/catalog/crab.html</loc></url>
  <url><loc>{{origin}}/catalog/anemone.html</loc></url>
  <url><loc>{{origin}}/catalog/limpet.html</loc></url>
  <url><loc>{{origin}}/guide/</loc></url>
  <url><loc>{{origin}}/guide/tides.html</loc></url>
  <url><loc>{{origin}}/guide/safety.html</loc></url>
  <url><loc>{{origin}}/about.html</loc></url>
  <url><loc>{{origin}}/winter.html</loc></url>
</urlset>
