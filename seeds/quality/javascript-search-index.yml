title: Send products to the search index in batches
changed:
  src/indexer.js: |2
    +const BATCH_SIZE = 500;
    +
     function toDocument(product) {
       return { id: product.id, title: product.title, tags: product.tags ?? [] };
     }

     /** Rejects at the first failure. An upsert can be repeated, so the caller runs it all again. */
     export async function indexProducts(index, products) {
    -  for (const product of products) {
    -    await index.upsert([toDocument(product)]);
    +  for (let start = 0; start < products.length; start += BATCH_SIZE) {
    +    const batch = products.slice(start, start + BATCH_SIZE);
    +    await index.upsert(batch.map(toDocument));
       }
       return products.length;
     }

# The model sees nothing below this line.
explanation: >-
  slice stops at the end of the array, so the last, shorter batch is sent, and errors reach the
  caller as before.
