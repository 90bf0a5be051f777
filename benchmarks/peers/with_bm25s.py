"""Print the numbers of the three paragraphs that bm25s finds for each of XQuAD's questions."""

import json
import lzma
import sys

import bm25s
import Stemmer

path, language = sys.argv[1:]
with lzma.open(path) as file:
    paragraphs = [paragraph for article in json.load(file)[language] for paragraph in article]


def tokens(texts):
    stopwords = language if language in ("en", "de", "ru") else None  # It has none for Arabic.
    stemmer = Stemmer.Stemmer(language)
    return bm25s.tokenize(texts, stopwords=stopwords, stemmer=stemmer, show_progress=False)


index = bm25s.BM25()
index.index(tokens([paragraph["text"] for paragraph in paragraphs]), show_progress=False)
questions = [question for paragraph in paragraphs for question in paragraph["questions"]]
found, _ = index.retrieve(tokens(questions), k=3, show_progress=False)
print(json.dumps(found.tolist()))
