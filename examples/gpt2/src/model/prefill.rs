//! Reading a prompt, by one decode step for each token.

use anyhow::Result;

use super::Model;

impl Model {
    /// Starts a new sequence: queues filling the KV cache from `tokens`, and the logits of the token after them.
    pub fn prefill(&mut self, tokens: &[u32]) -> Result<()> {
        self.check(tokens, 0)?;
        for (position, &token) in tokens.iter().enumerate() {
            self.decoder.seek(&self.stream, token, position)?;
            let is_last = position + 1 == tokens.len();
            self.stream.replay(if is_last { &self.decoder.step } else { &self.decoder.without_logits })?;
        }
        self.len = tokens.len();
        Ok(())
    }
}
