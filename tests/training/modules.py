"""Networks as a user would write them."""

import torch
from torch import nn


class Mine(nn.Module):
    """Its layers act differently in training and in play."""

    def __init__(self, game, actions=None):
        super().__init__()
        height, width, planes = game.observation_shape
        self.body = nn.Sequential(nn.Conv2d(planes, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.Dropout(0.1))
        self.policy = nn.Linear(16 * height * width, actions or game.num_actions)
        self.value = nn.Linear(16 * height * width, game.players)

    def forward(self, observations):
        features = self.body(observations.permute(0, 3, 1, 2)).flatten(1)
        return self.policy(features), self.value(features)


class NoValues(Mine):
    def forward(self, observations):
        return super().forward(observations)[0]


class ChannelsFirst(Mine):
    def forward(self, observations):
        return super().forward(observations.permute(0, 3, 1, 2))


class Branching(Mine):
    def forward(self, observations):
        return super().forward(observations if observations.sum() > 0 else torch.ones_like(observations))


class Squeezing(Mine):
    def forward(self, observations):
        return [output.squeeze() for output in super().forward(observations)]


class NotANumber(Mine):
    def forward(self, observations):
        return super().forward(observations / 0)


class FixedSize(Mine):
    def forward(self, observations):
        return super().forward(observations.reshape(len(observations), 3, 3, 8))


class WithSpare(Mine):
    def __init__(self, game):
        super().__init__(game)
        self.unused = nn.Linear(1, 1)


class NotANumberOnce(Mine):
    """In its third gradient step."""

    def forward(self, observations):
        logits, values = super().forward(observations)
        return logits, values * (torch.nan if self.training and self.body[1].num_batches_tracked == 3 else 1)
