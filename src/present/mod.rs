//! What is made of hits once they are found: snippets and fused rankings.
