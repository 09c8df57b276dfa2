// Load the lazy pictures, and give the addresses of all that failed.
async () => {
  const roots = [document];
  for (const root of roots)
    for (const element of root.querySelectorAll("*")) if (element.shadowRoot) roots.push(element.shadowRoot);
  const images = roots.flatMap((root) => [...root.querySelectorAll("img")]).filter((image) => image.getAttribute("src")?.trim() || image.srcset);
  for (const image of images) image.loading = "eager";
  dispatchEvent(new Event("scroll"));
  const failed = await Promise.all(images.map((image) => image.naturalWidth ? false : image.decode().then(() => false, () => image.complete)));
  return images.filter((image, n) => failed[n] && !image.naturalWidth).map((image) => image.currentSrc || image.src);
}
