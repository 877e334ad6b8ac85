"""The paper's recipe for CNN-LSTM-ATT in PyTorch: 85 epochs of Adam on batches of 100. It needs only torch and NumPy.

python benchmarks/neural_torch_recipe.py EXAMPLES.npz CURVE.json

neural_cnn_speed.py writes the examples, and reads the curve.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import cross_entropy, max_pool1d, pad


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv, self.dropout = nn.Conv1d(32, 64, 2), nn.Dropout(0.2)
        self.first, self.second = nn.LSTM(64, 128), nn.LSTM(128, 64)
        self.attention = nn.Sequential(nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1, bias=False), nn.Softmax(0))
        self.dense = nn.Linear(64, 5)

    def forward(self, windows):
        steps = max_pool1d(self.conv(pad(windows.transpose(1, 2), (1, 0))).relu(), 2).permute(2, 0, 1)
        for lstm in (self.first, self.second):
            steps = lstm(steps)[0]
            # One mask for all steps, as in offblock: drawing one for each would cost PyTorch a sixth of its time.
            steps = steps * self.dropout(torch.ones_like(steps[0]))
        return self.dense((self.attention(steps) * steps).sum(0))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("examples", type=Path)
    parser.add_argument("curve", type=Path)
    parser.add_argument("--epochs", type=int, default=85)
    given = parser.parse_args()
    data = {name: torch.from_numpy(values) for name, values in np.load(given.examples).items()}
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network, curve = Network(), []
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    for _ in range(given.epochs):
        began = time.perf_counter()
        network.train()
        for rows in torch.randperm(len(data["levels"])).split(100):
            optimiser.zero_grad()
            cross_entropy(network(data["windows"][rows]), data["levels"][rows]).backward()
            optimiser.step()
        trained = time.perf_counter()
        network.eval()
        with torch.no_grad():
            scores = torch.cat([network(batch) for batch in data["held_out_windows"].split(500)])
        loss = cross_entropy(scores, data["held_out_levels"]).item()
        curve.append({"training_s": trained - began, "scoring_s": time.perf_counter() - trained, "loss": loss})
        given.curve.write_text(json.dumps(curve))


if __name__ == "__main__":
    main()
